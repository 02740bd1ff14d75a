"""Where our `x-` keys stand: each is read there, handed down to operations, or reported."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from jsonschema_rs import Draft202012Validator, Validator

from apivow.contract.diagnostics import Report
from apivow.contract.extensions import DEPRECATION, KNOWN_VALUES, OPEN_UNION, RENAMED_FROM, SDK_NAME
from apivow.contract.grammar import objects, operations_of, places
from apivow.contract.model import Registries
from apivow.contract.nodes import Node
from apivow.contract.schemas import descendants
from apivow.load.conformance import format_schemas
from apivow.load.deprecations import mark_deprecated
from apivow.load.registries import check_codes
from apivow.load.structure import SCHEMA_KEYS

FOREIGN = " (not apivow's)"
"""Ends the name of a key that is set aside as another tool's."""
_FROM_DOCUMENT = ("x-errors", "x-failure-statuses", "x-max-body-bytes", "x-sdk-timeout")
_FROM_PATH_ITEM = (
    *_FROM_DOCUMENT,
    *("x-deprecation", "x-retired", "x-meaning-changed-in", "x-hidden", "x-internal"),
    *("x-preview", "x-idempotency", "x-stream", "x-pass-through"),
)
_FIELDS = ("schema", "parameter", "header")
_SWITCHES = ("x-hidden", "x-internal", "x-retired", "x-mcp")
# Other tools write these in more places, or they change nothing that is accepted or sent.
_HARMLESS = {"x-hidden", "x-internal", "x-sdk-name", "x-deprecation", KNOWN_VALUES, OPEN_UNION}
_SCHEMA_KEYS = SCHEMA_KEYS | {KNOWN_VALUES: {"type": "array"}, OPEN_UNION: {"type": "boolean"}}


def mentions_our_keys(texts: Iterable[str]) -> bool:
    """Most documents do not, and a search of the text is far quicker than a walk."""
    keys = re.compile(f"x-(?:{'|'.join(key.removeprefix('x-') for key in _shapes())})")
    return any(map(keys.search, texts))


def set_aside_lookalikes(document: Node) -> None:
    """Renames each key that has one of our names but not our shape, so that it is not read."""
    for kind, node in _holders(document):
        for key in sorted(_shapes().keys() & node.keys()):
            if not (_is_read(key, kind) or _is_inherited(key, kind)) or not _fits(key, node):
                node.put(key + FOREIGN, node.pop(key), node.at(key))


def check_placement(document: Node, report: Report) -> None:
    properties: set[int] = set()
    for kind, node in _holders(document):
        if kind == "schema" and "properties" in node:
            properties.update(map(id, node.child("properties").values()))
        for key in _shapes().keys() & node.keys():
            if key == SDK_NAME and (kind == "parameter" or id(node) in properties):
                _check_sdk_name(node, report)
                continue
            if key in _SWITCHES and node[key] is False:
                continue
            if (
                key == DEPRECATION
                and kind in _FIELDS
                and node.child(key).keys() & {"since", "sunset"}
            ):
                mark_deprecated(node, _shapes()[key], report)
            elif not _fits(key, node):
                message = f"This `{key}` is not in the shape of apivow's, so it has no effect."
                fix = "Correct it, or leave it if it is another tool's."
                report.warn("misplaced-key", node.at(key), message, fix)
            elif (key, kind) == (SDK_NAME, "schema") or not (
                _is_read(key, kind) or _is_inherited(key, kind)
            ):
                tell = report.warn if key in _HARMLESS and kind != "pathItem" else report.error
                message, fix = f"`{key}` has no effect here.", f"Move it to {_home(key)}."
                tell("misplaced-key", node.at(key), message, fix)


def _check_sdk_name(field: Node, report: Report) -> None:
    if not _fits(SDK_NAME, field) or "." in field[SDK_NAME]:
        message = f"This `{SDK_NAME}` is not a plain name, so it has no effect."
        report.warn("misplaced-key", field.at(SDK_NAME), message, "Use letters, digits and `_`.")
        del field[SDK_NAME]


def inherit_keys(document: Node, registries: Registries, report: Report) -> None:
    """Moves keys down to the operations. The nearest one wins, but error codes add up."""
    served = [item for path, item in document.child("paths").items() if not path.startswith("x-")]
    path_items = [(item, _FROM_PATH_ITEM, [item]) for item in objects(document, "pathItem")]
    for holder, keys, items in (*path_items, (document, _FROM_DOCUMENT, served)):
        for key in (key for key in keys if key in holder and _fits(key, holder)):
            value, at = holder.pop(key), holder.at(key)
            if key == "x-errors":
                check_codes(value, at, registries, report)
            for operation in (operation for item in items for operation in operations_of(item)):
                if key not in operation:
                    operation.put(key, value, at)
                elif key == "x-errors":
                    operation[key] = list(dict.fromkeys([*operation[key], *value]))


def _holders(document: Node) -> Iterator[tuple[str, Node]]:
    """Every object whose keys are fields. In a map, such as of headers, they are names."""
    yield "document", document
    for field in ("tags", "servers"):
        entries = document[field] if isinstance(document.get(field), list) else ()
        yield from ((field, entry) for entry in entries if isinstance(entry, Node))
    for holder, key, kind in places("document", document):
        if kind == "schema":
            yield from ((kind, schema) for schema in descendants(holder[key]))
        elif kind[0] not in "[{":
            yield kind, holder[key]


def _is_read(key: str, kind: str) -> bool:
    if key in (DEPRECATION, RENAMED_FROM) and kind in _FIELDS:
        return True
    if key == SDK_NAME and kind in ("schema", "parameter"):
        return True
    return kind == ("schema" if key in _SCHEMA_KEYS else "operation")


def _is_inherited(key: str, kind: str) -> bool:
    return key in {"document": _FROM_DOCUMENT, "pathItem": _FROM_PATH_ITEM}.get(kind, ())


def _home(key: str) -> str:
    if key in _SCHEMA_KEYS:
        return "a schema"
    if key == SDK_NAME:
        return "an operation, a parameter or a property"
    if key in _FROM_DOCUMENT:
        return "an operation, a path item or the top of the document"
    return "an operation or a path item" if key in _FROM_PATH_ITEM else "an operation"


def _fits(key: str, node: Node) -> bool:
    return _shapes()[key].is_valid(node[key])


@cache
def _shapes() -> dict[str, Validator]:
    schemas = format_schemas()["operation"]["properties"] | _SCHEMA_KEYS
    return {key: Draft202012Validator(schema) for key, schema in schemas.items()}
