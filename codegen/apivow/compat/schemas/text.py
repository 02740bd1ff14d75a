"""Values that travel as bare text, where `5` and `"5"` are the same and nothing is null."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from apivow.compat.schemas.view import unknown_keywords
from apivow.contract.nodes import Node, Schema, to_node
from apivow.contract.schemas import ASSERTIONS, IN_PLACE, Schemas, is_file
from apivow.solver.conjunctions import UNEVALUATED, Conjunction, synthetic
from apivow.solver.logic import IMPOSSIBLE, All, Not
from apivow.solver.search import Solver

NOT_NULL = synthetic({"type": ["string", "number", "boolean", "array", "object"]})
_LIMITS = ASSERTIONS - {"type"}
_SCALARS = frozenset({"integer", "number", "boolean"})
# Under these, a member's own schema is not all that constrains it.
_ENTANGLING = IN_PLACE - {"allOf"} | {*UNEVALUATED, "patternProperties", "contains", "enum"}
_MAX_DIGITS = 300


@dataclass(frozen=True)
class Reader:
    """Widens a receiver's schema by the scalars that are sent to it and whose text it takes."""

    sender: Schemas
    receiver: Schemas
    conjunction_of: Callable[[Schema], Conjunction]
    solver: Solver

    def whole(self, sent: Schema, taken: Schema, json_fields: Collection[str]) -> Schema:
        if self.receiver.types(taken) - {"null"} != {"object"}:
            return self._member([sent], [taken]) or taken
        fields = self.sender.properties(sent)
        widened = {
            name: wider
            for name, schemas in self.receiver.properties(taken).items()
            if name in fields and name not in json_fields
            if (wider := self._member(fields[name], schemas))
        }

        def with_widened(part: Node) -> Node:
            own = part.child("properties")
            properties = own.derive({name: widened.get(name, own[name]) for name in own})
            return part.derive({**part, "properties": properties}) if own else part

        return (self._rebuilt([taken], with_widened) if widened else None) or taken

    def _member(self, sent: Sequence[Schema], taken: Sequence[Schema]) -> Node | None:
        if self.receiver.types(*taken) - {"null"} != {"array"}:
            return self._scalar(sent, taken)
        sent_items, items = (
            [part["items"] for part in parts if "items" in part and "prefixItems" not in part]
            for parts in (self.sender.parts(*sent), self.receiver.parts(*taken))
        )
        wider = self._scalar(sent_items, items) if sent_items else None

        def with_wider(part: Node) -> Node:
            is_plain = "items" in part and "prefixItems" not in part
            return part.derive({**part, "items": wider}) if is_plain else part

        return self._rebuilt(taken, with_wider) if wider else None

    def _rebuilt(self, taken: Sequence[Schema], change: Callable[[Node], Node]) -> Node | None:
        parts = self.receiver.parts(*taken)
        if any(part.keys() & _ENTANGLING for part in parts):
            return None
        return parts[-1].derive({"allOf": [change(p.without("$ref", "allOf")) for p in parts]})

    def _scalar(self, sent: Sequence[Schema], taken: Sequence[Schema]) -> Node | None:
        kinds, parts = self.receiver.types(*taken), self.receiver.parts(*taken)
        lost = self.sender.types(*sent) - kinds
        extras: list[Any] = [{"type": "null"}] if "null" in lost and "object" not in kinds else []
        if lost & _SCALARS and "string" in kinds and not any(map(is_file, parts)):
            limits = [part.without(*part.keys() - _LIMITS) for part in self.sender.parts(*sent)]
            extras += [{"allOf": [scalar, *limits]} for scalar in self._taken_as_text(taken, lost)]
        if not (parts and extras):
            return None
        notes = unknown_keywords(parts) | {
            key: value
            for key in ("default", "readOnly", "writeOnly")
            if (value := self.receiver.annotation(key, *taken)) is not None
        }
        if (default := self.sender.default(*sent)) is not None and lost & _SCALARS:
            notes |= {"default": default} if _respelled(default) == notes.get("default") else {}
        own = taken[0] if len(taken) == 1 else {"allOf": list(taken)}
        at = parts[-1].position
        return Node({"anyOf": to_node([own, *extras], at), **notes}, at)

    def _taken_as_text(self, taken: Sequence[Schema], kinds: Collection[str]) -> Iterator[Any]:
        conjunction = tuple(part for schema in taken for part in self.conjunction_of(schema))
        listed = [value for value in self.receiver.values(*taken) or () if isinstance(value, str)]
        longest = self.receiver.annotation("maxLength", *taken)
        for values, texts in _spellings(listed, longest):
            refused = All((*synthetic(texts), Not(All(conjunction))))
            if values["type"] in kinds and self.solver.find(refused, kind="string") is IMPOSSIBLE:
                yield values


def _spellings(listed: list[str], longest: int | None) -> Iterator[tuple[Any, Any]]:
    """Schemas of scalars, each with the schema of their texts."""
    for text in dict.fromkeys(["true", "false", "0", *listed]):
        if not isinstance(value := _respelled(text), str) and json.dumps(value) == text:
            kind = {bool: "boolean", int: "integer", float: "number"}[type(value)]
            yield {"type": kind, "const": value}, {"const": text}
    length, most, least = {}, {}, {}
    if longest is not None and longest <= _MAX_DIGITS:
        beyond = 10 ** int(longest)
        length = {"maxLength": longest}
        most, least = {"maximum": beyond - 1}, {"minimum": 1 - beyond // 10}
    yield {"type": "integer", "minimum": 1, **most}, {"pattern": "^[1-9][0-9]*$", **length}
    yield {"type": "integer", "maximum": -1, **least}, {"pattern": "^-[1-9][0-9]*$", **length}
    yield {"type": "number"}, {"pattern": r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$"}


def readings_of(value: Any) -> list[Any]:
    """The value, and what else a receiver may take its text for."""
    readings = [value, _respelled(value)]
    if isinstance(value, list):
        readings.append([_respelled(item) for item in value])
    if isinstance(value, dict):
        readings += [{**value, key: item} for key in value for item in readings_of(value[key])]
        numbers = {key: item for key, item in value.items() if isinstance(item, int | float)}
        readings.append(value | {key: _respelled(number) for key, number in numbers.items()})
    return readings


def _respelled(value: Any) -> Any:
    if isinstance(value, int | float):
        return json.dumps(value)
    with suppress(TypeError, ValueError):
        if isinstance(scalar := json.loads(value, parse_constant=str), int | float):
            return scalar
    return value
