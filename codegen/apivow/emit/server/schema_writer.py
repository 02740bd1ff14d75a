"""The schemas that the runtime validates with, for one direction."""

import json
import math
import re
from typing import Any

from apivow.common.schema_marks import (
    HIDDEN_PROPERTIES,
    ONCE_WITHHELD,
    OVERLAPPING,
    SECRET,
    WITHHELD_WHOLE,
)
from apivow.common.schemas import referenced_key
from apivow.contract.keywords import CONSTRAINTS
from apivow.contract.names import Claim, settle
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import (
    CHOICES,
    IN_PLACE,
    Schemas,
    is_file,
    map_subschemas,
)
from apivow.contract.views import View
from apivow.emit.server.exact_bounds import with_exact_bounds
from apivow.emit.server.once_withheld import once_withheld
from apivow.emit.server.pruning_writer import PruningWriter
from apivow.emit.server.repetition import limit_repetition
from apivow.emit.server.timed_patterns import with_timed_patterns
from apivow.ir.shapes.major import MajorShapes

_BINDING = CONSTRAINTS | {"$ref"}
_TAG_GROUPS = 4
"""A tagged union's branches are split into this many, which are tested in turn."""


class SchemaWriter:
    def __init__(self, view: View, source: Schemas, shapes: MajorShapes) -> None:
        self._view = view
        self._pruning = PruningWriter(source, view.direction, shapes)
        self._shapes = shapes
        self._has_decimals = shapes.has_decimals
        claims = {
            name: Claim(_safe(name), name, name != _safe(name)) for name in view.schemas.components
        }
        self._keys = settle(claims)
        self._entries: dict[str, Any] = {}
        self._pending: list[str] = []

    def add(self, schema: Schema, *label: str) -> str:
        """The key that the schema is kept under. `label` says what it is for."""
        key = self._add(schema, *label)
        self._pruning.add(key, schema)
        return key

    def _add(self, schema: Schema, *label: str) -> str:
        entry = self._lean(self._view.shared(schema))
        if withheld := self._shapes.withheld_wholes[self._view.direction].get(id(schema)):
            branches = [True if own is schema else self._view.of(own) for own in withheld]
            entry[WITHHELD_WHOLE] = {"anyOf": list(map(self._lean, branches))}
        if self._view.direction == "request" and id(schema) in self._shapes.secret_collections:
            entry[SECRET] = True
        counts = id(schema) in self._shapes.counting
        if self._view.direction == "request" and (counts or id(schema) in self._shapes.overlapping):
            may_be_secret = self._shapes.privacy.holds_a_secret([schema])
            entry[OVERLAPPING] = {"may_be_secret": may_be_secret, "counts": counts}
        if isinstance(entry, dict) and list(entry) == ["$ref"]:
            return referenced_key(entry)
        if isinstance(entry, dict) and list(entry) == ["type"] and isinstance(entry["type"], str):
            label = ("any", entry["type"])
        key = ":".join(map(_safe, label))
        while self._entries.setdefault(key, entry) is not entry and repr(
            self._entries[key]
        ) != repr(entry):
            key += "_"
        return key

    def add_model(self, name: str, schemas: list[Schema]) -> None:
        """Lets the runtime ask whether a value is one of this model's."""
        self._entries[f"model:{name}"] = {
            "allOf": [self._lean(self._view.shared(s)) for s in schemas]
        }
        self._pruning.add_model(f"model:{name}", schemas)

    def text(self) -> str:
        while self._pending:
            name = self._pending.pop()
            if self._keys[name] not in self._entries:
                self._entries[self._keys[name]] = self._lean(self._view.schemas.components[name])
        limit_repetition(self._entries)
        lines = (
            f"{json.dumps(key)}: {json.dumps(entry, ensure_ascii=False)}"
            for key, entry in sorted(self._entries.items())
        )
        pruning = self._pruning.document()
        rest = f',\n"pruning": {json.dumps(pruning, ensure_ascii=False)}' if pruning else ""
        return '{"$defs": {\n' + ",\n".join(lines) + "\n}" + rest + "}\n"

    def _lean(self, schema: Any, holder: Node | None = None) -> Any:
        """`holder` is the outermost schema of the same value."""
        if not isinstance(schema, Node):
            return schema
        binding = schema.derive({key: value for key, value in schema.items() if key in _BINDING})
        holder = holder or schema
        result = map_subschemas(
            binding, lambda word, child: self._lean(child, holder if word in IN_PLACE else None)
        )
        if self._view.direction == "response" and (
            rest := once_withheld(self._view.schemas, schema, holder)
        ):
            result[ONCE_WITHHELD] = rest
        if "$ref" in result:
            self._pending.append(name := referenced_name(result["$ref"]))
            result["$ref"] = f"#/$defs/{self._keys[name]}"
        if HIDDEN_PROPERTIES in schema and self._view.direction == "request":
            result[HIDDEN_PROPERTIES] = schema[HIDDEN_PROPERTIES]
        if is_file(schema):
            result["format"] = "binary"
        self._dispatch_on_tag(schema, result)
        for keyword in CHOICES:
            if keyword in result:
                result["allOf"] = [*result.get("allOf", ()), _choice(keyword, result.pop(keyword))]
        return with_timed_patterns(with_exact_bounds(result, self._has_decimals))

    def _dispatch_on_tag(self, schema: Node, result: Node) -> None:
        """Try only the branch that the tag names: it is quicker, and its error is the right one."""
        schemas = self._view.schemas
        keyword = next((keyword for keyword in CHOICES if keyword in schema), None)
        if not keyword or not (tags := schemas.tags(schema)) or not tags.required:
            return
        tagged = [index for index, values in enumerate(tags.values) if values]
        if any(schemas.types(schema[keyword][index]) != {"object"} for index in tagged):
            return

        def has_tag(indexes: list[int]) -> dict[str, Any]:
            values = [tag for index in indexes for tag in tags.values[index]]
            return {"required": [tags.property], "properties": {tags.property: {"enum": values}}}

        def search(indexes: list[int]) -> Any:
            """For an object that has the tag of one of these. Each test halves them."""
            if len(indexes) == 1:
                return branches[indexes[0]]
            first, rest = indexes[: len(indexes) // 2], indexes[len(indexes) // 2 :]
            return {"if": has_tag(first), "then": search(first), "else": search(rest)}

        branches = result.pop(keyword)
        others = [
            branch for branch, values in zip(branches, tags.values, strict=True) if not values
        ]
        # An unknown tag fails every test, and so meets the last one, which lists the known tags.
        cases = has_tag(tagged)
        size = math.ceil(len(tagged) / _TAG_GROUPS)
        for start in reversed(range(0, len(tagged), size)):
            group = tagged[start : start + size]
            cases = {"if": has_tag(group), "then": search(group), "else": cases}
        dispatch = {
            "if": {"type": "object"},
            "then": cases,
            "else": _choice(keyword, others) if others else {"type": "object"},
        }
        result["allOf"] = [*result.get("allOf", ()), dispatch]


def _choice(keyword: str, branches: list[Any]) -> dict[str, Any]:
    """Fails with one error. A bare `anyOf` gathers every error of every branch, at any cost."""
    return {"if": {keyword: branches}, "else": False}


def _safe(text: str) -> str:
    """Needs no escaping in a reference."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text)
