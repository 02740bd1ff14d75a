"""The protocol as protobuf messages. Field numbers come from the major's protobuf.yaml."""

import re
from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, TypeAlias

from apivow.contract.model import Major, Message, Protocol
from apivow.contract.names import pascal
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import JSON_TYPES, Schemas

Label: TypeAlias = Literal["optional", "repeated", "map", "oneof"]
Option: TypeAlias = list[Schema]
"""One thing that a value may be: all of these schemas apply to it."""

JSON_FIELDS_NUMBER = 18999
"""The last before the numbers that protobuf keeps for itself."""
_SCALARS = {"string": "string", "boolean": "bool", "integer": "int64", "number": "double"}
_MOST_OPTIONS = 256


@dataclass(frozen=True)
class ProtoField:
    key: str
    """A property, a JSON type in a choice, or `type=NAME` for a message type."""
    number: int
    type: str
    label: Label
    is_required: bool = False
    """Of a list or a map: whether it is empty, and not absent, when it has no items."""
    description: str = ""


@dataclass
class ProtoMessage:
    description: str = ""
    is_choice: bool = False
    """Whether it stands for one value of several JSON types, and not for an object."""
    fields: list[ProtoField] = field(default_factory=list)


class Layout:
    """`Inbound`, `Outbound` and all that they hold. A field with no number gets the next."""

    def __init__(self, schemas: Schemas, recorded: Node, protocol: Protocol) -> None:
        self.recorded = recorded
        self.unrecorded: dict[str, dict[str, int]] = {}
        self.messages: dict[str, ProtoMessage] = {}
        self._schemas = schemas
        self._type_field, self._payload_field = protocol.type_field, protocol.payload_field
        self._names: dict[Hashable, str] = {}
        self._unfilled: deque[tuple[str, list[Option]]] = deque()
        self._add_envelope("Inbound", "From the client.", protocol.inbound)
        self._add_envelope("Outbound", "From the server.", protocol.outbound)

    def _add_envelope(self, name: str, description: str, messages: Mapping[str, Message]) -> None:
        self.messages[name] = ProtoMessage(description)
        components = self._schemas.components
        envelopes = {type_: components[message.component] for type_, message in messages.items()}
        own = {self._type_field, self._payload_field}
        self._fill(name, [[envelope] for envelope in envelopes.values()][:1], without=own)
        for type_, envelope in envelopes.items():
            held = "Empty"
            if payload := self._schemas.properties(envelope).get(self._payload_field):
                held = self._single([payload], f"{name}_{_plain(type_)}")
            else:
                self.messages.setdefault(held, ProtoMessage("No payload."))
            about = self._schemas.annotation("description", envelope) or ""
            self._add(name, f"{self._type_field}={type_}", held, "oneof", False, about)
        while self._unfilled:
            self._fill(*self._unfilled.popleft())

    def _fill(self, name: str, options: list[Option], without: set[str] | None = None) -> None:
        """The alternatives of a union of objects share one message."""
        schemas = self._schemas
        if self.messages[name].is_choice:
            kinds = self._kinds(options)
            for kind in (kind for kind in (*_SCALARS, "object") if kind in kinds):
                held = _SCALARS.get(kind) or self._object(options, f"{name}_Object")
                self._add(name, "number" if kind == "integer" else kind, held, "oneof")
            return
        properties: dict[str, list[Option]] = {}
        for option in options:
            for key, value in schemas.properties(*option).items():
                properties.setdefault(key, []).append(value)
        for key in (key for key in properties if key not in (without or ())):
            values = properties[key]
            held, label = self._field(values, f"{name}_{_plain(key)}")
            is_required = (
                label != "optional"
                and all(key in schemas.required(*option) for option in options)
                and not any(schemas.annotation(k, *values[0]) for k in ("readOnly", "writeOnly"))
            )
            self._add(name, key, held, label, is_required, self._about(values))

    def _add(
        self, name: str, key: str, held: str, label: Label, required: bool = False, about: str = ""
    ) -> None:
        numbers = self.recorded.child(name) | self.unrecorded.get(name, {})
        if not numbers and name.startswith("Any"):
            # `Pet` becomes `AnyPet` when it gains subtypes, and its fields keep their numbers.
            numbers = {**self.recorded.child(name.removeprefix("Any"))}
            self.unrecorded[name] = {**numbers}
        if key not in numbers:
            numbers[key] = max(numbers.values(), default=0) + 1
            self.unrecorded.setdefault(name, {})[key] = numbers[key]
        added = ProtoField(key, int(numbers[key]), held, label, required, about)
        self.messages[name].fields.append(added)

    def _field(self, values: list[Option], place: str) -> tuple[str, Label]:
        options = self._expanded(values)
        kinds = self._kinds(options)
        if kinds == {"array"}:
            return self._single(self._inner(options, "array", "items"), place), "repeated"
        if kinds == {"object"} and not any(self._schemas.properties(*option) for option in options):
            inner = self._inner(options, "object", "additionalProperties")
            if (held := self._single(inner, place)) != "Json":
                return held, "map"
        return self._single(values, place), "optional"

    def _single(self, values: list[Option], place: str) -> str:
        options = self._expanded(values)
        kinds = self._kinds(options)
        own = self._component(values[0]) if len(values) == 1 else None
        name = _plain(own) if own else place
        if kinds == {"object"}:
            return self._object(options, name, self._about(values))
        if len(kinds) == 1:
            return _SCALARS.get(kinds.pop(), "Json")
        if not kinds or "array" in kinds:
            return "Json"
        return self._message(options, name, ProtoMessage(is_choice=True))

    def _object(self, options: list[Option], name: str, about: str = "") -> str:
        objects = [option for option in options if "object" in self._schemas.types(*option)]
        if not any(self._schemas.properties(*option) for option in objects):
            return "Json"
        if len(objects) == 1:
            name = _plain(own) if (own := self._component(objects[0])) else name
            shaping = [part for part in self._schemas.parts(*objects[0]) if "properties" in part]
            about = shaping[-1].get("description", "")
        return self._message(objects, name, ProtoMessage(about))

    def _message(self, options: list[Option], name: str, message: ProtoMessage) -> str:
        shaping = ("properties", "type", "enum", "const")
        groups = (self._schemas.parts(*option) for option in options)
        ids = (frozenset(id(part) for part in parts if part.keys() & shaping) for parts in groups)
        key = (message.is_choice, frozenset(ids))
        if key not in self._names:
            while name in self.messages or name in ("Inbound", "Outbound", "Json", "Empty"):
                name += "_"
            self._names[key], self.messages[name] = name, message
            self._unfilled.append((name, options))
        return self._names[key]

    def _expanded(self, values: list[Option]) -> list[Option]:
        """With a branch taken of every union. Too many combinations count as any value."""
        every = (
            (len(v) - len(value), v) for value in values for v in self._schemas.variants(*value)
        )
        if len(variants := list(islice(every, _MOST_OPTIONS + 1))) > _MOST_OPTIONS:
            return [[True]]
        # Shallowest first. The order names shared messages, and numbers are recorded by name.
        variants.sort(key=lambda variant: variant[0])
        return [option for _, option in variants if self._schemas.types(*option) - {"null"}]

    def _kinds(self, options: list[Option]) -> set[str]:
        kinds = {kind for option in options for kind in self._schemas.types(*option)} & JSON_TYPES
        return kinds - {"null"} - ({"integer"} if "number" in kinds else set())

    def _inner(self, options: list[Option], kind: str, keyword: str) -> list[Option]:
        holders = (self._schemas.parts(*o) for o in options if kind in self._schemas.types(*o))
        return [[part[keyword] for part in parts if keyword in part] or [True] for parts in holders]

    def _component(self, option: Option) -> str | None:
        """The named schema that an option only refers to."""
        last = option[-1]
        if isinstance(last, Node) and "$ref" in last and "properties" not in last:
            return referenced_name(last["$ref"])
        return None

    def _about(self, values: list[Option]) -> str:
        own = (s.get("description") for value in values for s in value if isinstance(s, Node))
        return str(next(filter(None, own), ""))


def layout_of(major: Major) -> Layout | None:
    """None unless its socket speaks protobuf."""
    if major.protocol and major.socket and major.socket.field_numbers is not None:
        return Layout(major.schemas, major.socket.field_numbers, major.protocol)
    return None


def _plain(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]", "", pascal(text))
    return name if name[:1].isalpha() else f"Value{name}"
