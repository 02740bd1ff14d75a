"""YAML 1.2 and JSON text, as nodes with positions."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from apivow.contract.diagnostics import Report
from apivow.contract.nodes import Node, Position

MAX_NESTING = 128
MAX_ALIASED_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 32

_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<prefixed>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)
_CORE_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_CORE_TAG + name for name in ("null", "bool", "int", "float")}
_SUSPECT_NUMBER = re.compile(r"NaN|Infinity|[\d.eE+-]{5,}")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]|(?P<lone_surrogate>ud[89a-f]))", re.IGNORECASE)
# `version: 1.10` is not the number 1.1.
_KEPT_AS_WRITTEN = {("openapi",), ("version",), ("info", "version"), ("info", "title")}


class Unreadable(Exception):
    def __init__(self, line: int, message: str, fix: str) -> None:
        self.line, self.message, self.fix = line, message, fix


def _too_deep(line: int) -> Unreadable:
    message = f"Nesting is deeper than the limit of {MAX_NESTING} levels."
    return Unreadable(line, message, "Move the inner schemas to `components` and refer to them.")


def _not_a_number(line: int, text: str) -> Unreadable:
    message = f"`{text[:40]}` is not a number that JSON can hold."
    return Unreadable(line, message, "Write a finite number, or quote it if it is text.")


def _note_key(lines: dict[str, int], key: str, at: Position, report: Report) -> None:
    if key in lines:
        message = f"`{key}` is given twice, on lines {lines[key]} and {at.line}."
        report.error("duplicate-key", at, message, "Keep one of the two, or merge them.")
    lines[key] = at.line


def parse_json(text: str, file: str, report: Report) -> Any:
    skeleton = _json_skeleton(text)
    _require_json_values(text, skeleton)
    # The decoder closes objects in the order that the scan does, which pairs them up.
    places = iter(_json_places(skeleton))

    spellings: dict[int, str] = {}

    def number(text: str) -> float:
        spellings[id(value := float(text))] = text
        return value

    def node(pairs: list[tuple[str, Any]]) -> Node:
        line, key_lines = next(places)
        items = dict(pairs)
        lines = dict(zip(items, key_lines, strict=False))
        if len(items) < len(pairs):
            last_lines = {key: at for (key, _), at in zip(pairs, key_lines, strict=True)}
            lines = {}
            for (key, value), key_line in zip(pairs, key_lines, strict=True):
                if value is not items[key]:
                    report.cut_out.append((Position(file, last_lines[key]), value))
                _note_key(lines, key, Position(file, key_line), report)
        return Node(items, Position(file, line), lines)

    try:
        value = json.loads(text, object_pairs_hook=node, parse_float=number)
    except json.JSONDecodeError as error:
        fix = f"Correct the JSON at column {error.colno}. It allows no comment or trailing comma."
        raise Unreadable(error.lineno, f"This is not JSON: {error.msg}.", fix) from None
    info = value.child("info") if isinstance(value, Node) else {}
    if isinstance(info.get("version"), float):
        info["version"] = spellings[id(info["version"])]
    return value


def _json_skeleton(text: str) -> str:
    """The text without its strings and spaces. No valid string spans lines, so those stay true."""
    data = text.encode().translate(None, b" ")  # One emoji makes a `str` four times as wide.
    between_strings = data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2]
    return b"".join(between_strings).decode()


def _require_json_values(text: str, skeleton: str) -> None:
    """Python's decoder takes some that JSON cannot hold."""
    for escape in _ESCAPE.finditer(text):
        if escape["lone_surrogate"]:
            raise Unreadable(
                _line_of(escape), "This text has a broken escape.", "Correct the escape."
            )
    for number in _SUSPECT_NUMBER.finditer(skeleton):
        is_float = _NUMBER.fullmatch(number[0]) or number[0] in ("NaN", "Infinity")
        if is_float and not math.isfinite(float(number[0])):
            raise _not_a_number(_line_of(number), number[0])


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _json_places(skeleton: str) -> list[tuple[int, list[int]]]:
    """For each object as it closes: its line, and the lines of its keys' colons."""
    places = []
    line = 1
    key_lines: list[int] = []
    around: list[tuple[int, list[int]]] = []
    for mark in skeleton:
        if mark == "\n":
            line += 1
        elif mark == ":":
            key_lines.append(line)
        elif mark in "[{":
            around.append((line, key_lines))
            key_lines = []
            if len(around) > MAX_NESTING:
                raise _too_deep(line)
        elif mark in "]}" and around:
            start, outer = around.pop()
            if mark == "}":
                places.append((start, key_lines))
            key_lines = outer
    return places


def parse_yaml(text: str, file: str, report: Report) -> Any:
    try:
        return _YamlReader(text, file, report).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error):
            raise _too_deep(line) from None
        message = f"This is not YAML: {' '.join(filter(None, [error.problem, error.context]))}."
        fix = "Indent with spaces, and quote text that holds `: `, ` #` or starts with a symbol."
        raise Unreadable(line, message, fix) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        message = f"YAML does not allow the character U+{error.character:04X}."
        raise Unreadable(line, message, "Remove it, or escape it in double quotes.") from None


def _typed(text: str, line: int) -> Any:
    """A plain scalar by the YAML 1.2 core schema, where `NO` and `12:30` are text."""
    if text in _WORDS:
        return _WORDS[text]
    if not (match := _NUMBER.fullmatch(text)):
        return text
    if not match.lastgroup or not math.isfinite(float(len(text) if match["prefixed"] else text)):
        raise _not_a_number(line, text)
    return float(text) if match["float"] else int(text, 10 if match["decimal"] else 0)


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _YamlReader:
    def __init__(self, text: str, file: str, report: Report) -> None:
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._file = file
        self._report = report
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0
        self._aliased = 0
        self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in iter(self._next, None):
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
                if found is not None:
                    message = "A second document starts here."
                    raise Unreadable(_line(event), message, "Keep one document to a file.")
                found = value
        return found

    def _value(self, event: Any, path: tuple[str, ...]) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, len(path))
        if event.tag not in (None, "!") and not event.tag.startswith(_CORE_TAG):
            message = f"The YAML tag `{event.tag}` has no meaning in a spec."
            raise Unreadable(_line(event), message, "Use `$ref` to include a file, or quote this.")
        size_before, deepest_before = self._size, self._deepest
        self._size += 1
        self._deepest = len(path)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) // _CHARACTERS_PER_VALUE
            is_typed = event.tag in _TYPED_TAGS or not (event.tag or event.style)
            is_typed = is_typed and path not in _KEPT_AS_WRITTEN
            value = _typed(event.value, _line(event)) if is_typed else event.value
        elif len(path) >= MAX_NESTING:
            raise _too_deep(_line(event))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, "-")) for item in self._members()]
        else:
            value = self._mapping(event, path)
        if event.anchor:
            size, height = self._size - size_before, self._deepest - len(path)
            self._anchors[event.anchor] = _Anchored(value, size, height)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, path: tuple[str, ...]) -> Node:
        items: dict[str, Any] = {}
        lines: dict[str, int] = {}
        merged: list[Any] = []
        for event in self._members():
            if not isinstance(event, yaml.ScalarEvent):
                fix = "Quote it: a key that starts with `{` or `[` is read as a collection."
                raise Unreadable(_line(event), "A key must be text.", fix)
            key = event.value
            value = self._value(self._next(), (*path, key))
            if key == "<<" and not event.style:
                merged += value if isinstance(value, list) else [value]
                continue
            if key in items:
                at = Position(self._file, _line(event))
                _note_key(lines, key, at, self._report)
                self._report.cut_out.append((at, items[key]))
            items[key], lines[key] = value, _line(event)
        node = Node(items, Position(self._file, _line(start)), lines)
        for source in merged:
            if not isinstance(source, Node):
                raise Unreadable(_line(start), "`<<` merges only mappings.", "Give it a mapping.")
            node = Node({**source, **node}, node.position, {**source.lines, **node.lines})
        return node

    def _alias(self, event: Any, depth: int) -> Any:
        if not (anchored := self._anchors.get(event.anchor)):
            message = f"`*{event.anchor}` has no finished anchor above it."
            raise Unreadable(_line(event), message, "Define it first. For recursion, use `$ref`.")
        self._size += anchored.size
        self._aliased += anchored.size
        self._deepest = max(self._deepest, depth + anchored.height)
        if self._deepest > MAX_NESTING:
            raise _too_deep(_line(event))
        if self._aliased > MAX_ALIASED_VALUES:
            message = f"Aliases expand past the limit of {MAX_ALIASED_VALUES:,} values."
            raise Unreadable(_line(event), message, "Share large parts with `$ref` instead.")
        return anchored.value


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
