"""Finds what a `$ref` leads to. Nothing is ever fetched."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from apivow.common.pointers import pointer_tokens
from apivow.contract.diagnostics import suggest
from apivow.contract.nodes import Node, Position, copied
from apivow.load.files import OutsideProject
from apivow.load.sources import AlreadyReported, Sources

_RESOURCE_KEYWORDS = {"$id", "$recursiveAnchor"}


class Address(NamedTuple):
    file: str
    tokens: tuple[str, ...] = ()


class Link(NamedTuple):
    """A reference as it was written, and the file that it leads to."""

    position: Position
    ref: str
    file: str


class Unresolved(Exception):
    def __init__(self, message: str, fix: str, rule: str = "reference") -> None:
        self.message, self.fix, self.rule = message, fix, rule


class Resolver:
    """For one document. If it `is_edited`, it reads copies, since majors may share files."""

    def __init__(self, sources: Sources, file: str, *, is_edited: bool = False) -> None:
        self.file = file
        self.stand_ins: set[str] = set()
        """Files that speak for the document: its overlay, and one that only refers to it."""
        self.links: list[Link] = []
        self._sources = sources
        self._copies: dict[str, Any] | None = {} if is_edited else None
        self._indexes: dict[str, dict[int | tuple[str, str], Address]] = {}
        self._components: dict[tuple[str, str], Address] = {}
        self._identified: dict[str, dict[str, Address]] = {}
        self._passing: set[int] = set()

    def read(self, file: str) -> Any:
        if self._copies is None:
            return self._sources.read(file)
        if file not in self._copies:
            self._copies[file] = copied(self._sources.read(file))
        return self._copies[file]

    def mentions(self, word: str) -> bool:
        """Whether any file's text has it, which is far quicker to learn than by a walk."""
        return any(word in text for text in self._sources.texts.values())

    def forget(self) -> None:
        """What it knows of where things are, after an edit."""
        self._indexes, self._components, self._identified = {}, {}, {}

    def value(self, address: Address) -> Any:
        value = self.read(address.file)
        for token in address.tokens:
            if isinstance(value, Node) and token not in value:
                value = self._beyond(value)
            if isinstance(value, list) and token in map(str, range(len(value))):
                value = value[int(token)]
            elif isinstance(value, Node) and token in value:
                value = value[token]
            else:
                known = value if isinstance(value, Node) else ()
                fix = suggest(token, known, "Define it, or correct the reference.")
                raise Unresolved(f"leads nowhere: {address.file} has no `{token}` there", fix)
        return value

    def resolve(self, holder: Node, key: str = "$ref") -> Address:
        """A reference is read from the file in which it was written."""
        ref, file = holder[key], holder.at(key).file
        if file in self.stand_ins:
            holder = self.read(self.file)
        elif file != holder.position.file:
            holder = Node({}, Position(file))
        if not ref.startswith("#/components/"):
            return self._resolve(ref, holder)
        known = (holder.position.file, ref)  # It means the same anywhere in a file.
        if known not in self._components:
            self._components[known] = self._resolve(ref, holder)
        return self._components[known]

    def follow(self, holder: Node, key: str) -> Address | None:
        """Reports a reference that leads nowhere, and notes one that names a file."""
        ref, at = holder[key], holder.at(key)
        try:
            if not isinstance(ref, str):
                raise Unresolved("is not text", "Quote it: in YAML, `#` starts a comment.")
            address = self.resolve(holder, key)
        except Unresolved as error:
            subject = f"The reference `{ref}`" if ref else "The reference"
            self._sources.report.error(error.rule, at, f"{subject} {error.message}.", error.fix)
        except AlreadyReported:
            pass
        else:
            if not ref.startswith("#"):
                self.links.append(Link(at, ref, address.file))
            return address
        return None

    def find(self, holder: Node, key: str = "$ref") -> Address | None:
        """None if there is no reference, or it leads nowhere."""
        try:
            return self.resolve(holder, key) if isinstance(holder.get(key), str) else None
        except (Unresolved, AlreadyReported):
            return None

    def _resolve(self, ref: str, holder: Node) -> Address:
        path, _, fragment = ref.partition("#")
        tokens = pointer_tokens(fragment)
        base = self._resource(path, holder) if path else self._base(holder, tokens)
        if fragment and not tokens:
            anchored = self._index(base.file).get(("$anchor", fragment))
            if not anchored:
                raise Unresolved("names no `$anchor`", "Start a JSON pointer with `#/`.")
            return anchored
        address = Address(base.file, base.tokens + tokens)
        self.value(address)
        return address

    def _beyond(self, node: Node) -> Any:
        """A pointer may pass through a reference, such as `schemas: {$ref: schemas.yaml}`."""
        if not isinstance(node.get("$ref"), str) or id(node) in self._passing:
            return node
        self._passing.add(id(node))
        try:
            return self.value(self.resolve(node))
        finally:
            self._passing.remove(id(node))

    def _base(self, holder: Node, tokens: tuple[str, ...]) -> Address:
        """What `#` means: the nearest schema with an `$id`, or else the file.

        A schema pasted into a document often still means itself by it, as in `#/$defs/Line`.
        """
        file = holder.position.file
        top = self.read(file)
        if tokens[:1] == ("components",) or not (place := self._index(file).get(id(holder.lines))):
            return Address(file)
        around = [Address(file, place.tokens[:end]) for end in range(len(place.tokens) + 1)]
        around = [outer for outer in around if isinstance(self.value(outer), Node)]
        bases = [outer for outer in around[::-1] if _RESOURCE_KEYWORDS & self.value(outer).keys()]
        if tokens or "openapi" not in top:
            bases.append(Address(file))
        bases += [outer for outer in around if _starts_schema(outer.tokens)]
        fitting = (base for base in bases if not tokens or tokens[0] in self.value(base))
        return next(fitting, Address(file))

    def _resource(self, path: str, holder: Node) -> Address:
        """What has this `$id` or `$self`, or else the file at this path."""
        file = holder.position.file
        try:
            uri = urljoin(self._base_uri(holder), path)
        except ValueError:
            raise Unresolved("is not a URI", "Correct it.") from None
        for known in (file, *self._sources.texts):
            if identified := self._identifiers(known).get(uri):
                return identified
        # The files beside one that names itself are at the URIs beside its own.
        own = next((name for name, at in self._identifiers(file).items() if not at.tokens), "")
        folder = own.rpartition("/")[0] + "/"
        is_beside = urlsplit(path).scheme and uri.startswith(folder) and "://" in folder
        return self._file(uri.removeprefix(folder) if is_beside else path, file)

    def _base_uri(self, holder: Node) -> str:
        file = holder.position.file
        if not self._identifiers(file) or not (place := self._index(file).get(id(holder.lines))):
            return _file_uri(file)
        around = (
            (len(at.tokens), uri)
            for uri, at in self._identifiers(file).items()
            if place.tokens[: len(at.tokens)] == at.tokens
        )
        return max(around, default=(0, _file_uri(file)))[1]

    def _identifiers(self, file: str) -> dict[str, Address]:
        """What has an `$id` or a `$self`, by that URI made absolute."""
        if file not in self._identified:
            found = self._identified[file] = {}
            if re.search(r"\$(id|self)\b", self._sources.texts.get(file, "")):
                with suppress(AlreadyReported):
                    for uri, tokens in _identified(self.read(file), _file_uri(file)):
                        found[uri] = Address(file, tokens)
        return self._identified[file]

    def _file(self, path: str, file: str) -> Address:
        outside = Unresolved(
            "is outside the project", "Copy what it names into `spec/`.", "outside"
        )
        if urlsplit(path).scheme or path.startswith("/"):
            raise outside
        target = posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(path)))
        try:
            self._sources.read(target)
        except OutsideProject:
            raise outside from None
        except (OSError, ValueError):
            fix = f"Create {target}, or correct the path. It is relative to {file}."
            raise Unresolved("names no file", fix) from None
        return Address(self.file if target in self.stand_ins else target)

    def _index(self, file: str) -> dict[int | tuple[str, str], Address]:
        """Nodes by their `$anchor`, and by their line table, which copies share."""
        if file not in self._indexes:
            index = self._indexes[file] = {}
            for tokens, node in _nodes(self.read(file), ()):
                index.setdefault(id(node.lines), Address(file, tokens))
                if isinstance(node.get("$anchor"), str):
                    index["$anchor", node["$anchor"]] = Address(file, tokens)
        return self._indexes[file]


def _file_uri(file: str) -> str:
    return f"file:///{file}"


def _identified(top: Any, file_uri: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    bases: dict[tuple[str, ...], str] = {}
    for tokens, node in _nodes(top, ()):
        name = node.get("$id", None if tokens else node.get("$self"))
        if isinstance(name, str) and (name := name.partition("#")[0]):
            around = (bases.get(tokens[:end]) for end in reversed(range(len(tokens))))
            with suppress(ValueError):
                bases[tokens] = urljoin(next(filter(None, around), file_uri), name)
                yield bases[tokens], tokens


def _starts_schema(tokens: tuple[str, ...]) -> bool:
    return tokens[-1:] in [("schema",), ("itemSchema",)] or tokens[-2:-1] == ("schemas",)


def _nodes(value: Any, tokens: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Node]]:
    if isinstance(value, Node):
        yield tokens, value
    if isinstance(value, Node | list):
        for key, item in value.items() if isinstance(value, Node) else enumerate(value):
            yield from _nodes(item, (*tokens, str(key)))
