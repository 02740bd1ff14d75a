"""OpenAPI's serialization styles, undone. Delimiters are found before escapes are decoded."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus

from apivow.runtime.errors import Invalid
from apivow.runtime.requests.coercion import Coercer, Parsed, alternating
from apivow.runtime.values.json_text import too_deep

MAX_FIELDS = 10_000
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
BRACKETS = re.compile(r"(?:\[[^\[\]]*\])+")


def percent_decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict") if "%" in text else text
    except UnicodeDecodeError:
        raise Invalid("it is not UTF-8") from None


def _form_decoded(text: str) -> str:
    return percent_decoded(text.replace("+", " "))


def unchanged(value: Any) -> Any:
    return value


def from_text(
    text: str, name: str, style: str, explode: bool, coercer: Coercer, decode: Callable[[str], str]
) -> Any:
    """A path segment or a header: the styles `simple`, `label` and `matrix`."""
    if style == "json":
        return Parsed(coercer.json(decode(text)))
    separator = ","
    if style in ("label", "matrix"):
        start = "." if style == "label" else ";"
        if not text.startswith(start):
            raise Invalid(f"it must start with `{start}`")
        text, separator = text[1:], start if explode else ","
    if style == "matrix" and not (explode and coercer.is_object):
        pairs = [piece.partition("=") for piece in text.split(";")]
        if any(decode(key) != name for key, _, _ in pairs):
            raise Invalid(f"it must be written `;{name}=value`")
        if explode or len(pairs) > 1:
            return [decode(value) for _, _, value in pairs]
        text = pairs[0][2]
    if explode and coercer.is_object:
        pairs = [piece.partition("=") for piece in text.split(separator) if piece]
        return {decode(key): decode(value) for key, _, value in pairs}
    return _split(text, separator, coercer, decode)


def _split(text: str, separator: str, coercer: Coercer, decode: Callable[[str], str]) -> Any:
    if not ("array" in coercer.types or coercer.is_object):
        return decode(text)
    if coercer.item.types and "string" not in coercer.item.types:
        # A number holds no comma, so an escaped one can only be a careless client's delimiter.
        text, decode = decode(text), str.strip
    pieces = [decode(piece) for piece in text.split(separator)] if text else []
    return alternating(pieces) if coercer.is_object else pieces


@dataclass(frozen=True)
class Fields:
    """Named values, as in a query, a cookie header or a form. The values are still escaped."""

    values: dict[str, list[Any]]
    decode: Callable[[Any], Any]

    @classmethod
    def of_query(cls, text: str) -> "Fields":
        if text.count("&") >= MAX_FIELDS:
            raise Invalid(f"it has more than the limit of {MAX_FIELDS:,} fields")
        values: dict[str, list[Any]] = {}
        for pair in text.split("&"):
            if pair:
                key, _, value = pair.partition("=")
                values.setdefault(unquote_plus(key), []).append(value)
        return cls(values, _form_decoded)

    def take(self, name: str, style: str, explode: bool, coercer: Coercer) -> Any:
        """What was sent under the name itself, or None."""
        if (sent := self.values.get(name)) is None:
            return None
        if style == "json" and len(sent) == 1 and isinstance(sent[0], str):
            return Parsed(coercer.json(self.decode(sent[0])))
        if explode or len(sent) > 1 or not isinstance(sent[0], str):
            return [self.decode(text) for text in sent]
        if style in _DELIMITERS:
            return _split(self.decode(sent[0]), _DELIMITERS[style], coercer, unchanged)
        return _split(sent[0], ",", coercer, self.decode)

    def exploded(self, coercer: Coercer, claimed: set[str]) -> dict[str, Any]:
        """The members of an object that were sent as fields of their own."""
        return {
            key: [self.decode(text) for text in sent]
            for key, sent in self.values.items()
            if key in coercer.properties
            or (coercer.takes_any_key and claimed.isdisjoint((key, key.partition("[")[0])))
        }

    def bracketed(self, name: str, claimed: Container[str], max_nesting: int) -> dict[str, Any]:
        """`name[a][0][b]=1` and `name[]=1`, as nested dicts. A list's keys are its indexes."""
        tree: dict[str, Any] = {}
        for key, sent in self.values.items():
            if key in claimed or not key.startswith(name) or not BRACKETS.fullmatch(key, len(name)):
                continue
            steps = key[len(name) + 1 : -1].split("][")
            if len(steps) >= max_nesting:
                raise too_deep(max_nesting)
            for index, text in enumerate(sent):
                _insert(tree, [step or str(index) for step in steps], self.decode(text))
        return tree


def _insert(tree: dict[str, Any], steps: list[str], value: Any) -> None:
    for step in steps[:-1]:
        tree = tree.setdefault(step, {})
        if not isinstance(tree, dict):
            raise Invalid("it is given both a value and members", *steps[:-1])
    leaf = tree.setdefault(steps[-1], [])
    if not isinstance(leaf, list):
        raise Invalid("it is given both a value and members", *steps)
    leaf.append(value)
