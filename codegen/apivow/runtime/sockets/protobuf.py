"""Envelopes as protobuf, by the generated table of fields. Nothing is compiled.

A value that its field cannot hold exactly travels as JSON text in its message's `json_fields`.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from apivow.runtime.declarations import SocketRoute
from apivow.runtime.errors import Invalid
from apivow.runtime.values.json_text import read_exact_json, write_json

_Descriptor = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"string": str, "bool": bool, "int64": int, "double": float}
_KINDS = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object"}
_EXACT_DOUBLE = 2**53
# Parsers stop at 100 messages, and a map takes two of them for member level.
_DEEPEST = 40


class _Field(msgspec.Struct):
    key: str
    number: int
    type: str
    label: Literal["optional", "repeated", "map", "oneof"]
    is_required: bool = False
    name: str = ""
    is_verbatim: bool = False
    """Whether what protobuf reads is its JSON."""

    def __post_init__(self) -> None:
        self.name = f"f{self.number}"
        self.is_verbatim = self.label == "optional" and self.type in ("string", "bool", "int64")


class _Message(msgspec.Struct):
    fields: list[_Field]
    is_choice: bool = False


class ProtobufCodec:
    def __init__(self, file: Path, route: SocketRoute) -> None:
        self._table = msgspec.json.decode(file.read_bytes(), type=dict[str, _Message])
        self._type, self._payload = route.type_field, route.payload_field
        self._by_key = {k: {e.key: e for e in v.fields} for k, v in self._table.items()}
        self._by_number = {k: {e.number: e for e in v.fields} for k, v in self._table.items()}
        self._required = {k: [e for e in v.fields if e.is_required] for k, v in self._table.items()}
        pool = descriptor_pool.DescriptorPool()
        pool.Add(_file_of(self._table))
        self._inbound, self._outbound = (
            message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
            for name in ("Inbound", "Outbound")
        )

    def as_json(self, data: bytes, max_nesting: int) -> bytes:
        try:
            message = self._inbound.FromString(data)
        except DecodeError:
            raise Invalid("it is not a protobuf `Inbound` message") from None
        # With no member that this server knows, it is of an unknown type.
        envelope = {self._type: ""}
        for key, value in self._object(message, "Inbound", max_nesting).items():
            if (field := self._by_key["Inbound"].get(key)) and field.label == "oneof":
                envelope[self._type] = key.removeprefix(f"{self._type}=")
                envelope |= {} if field.type == "Empty" else {self._payload: value}
            else:
                envelope[key] = value
        return write_json(envelope)

    def write(self, envelope: Any) -> bytes:
        rest = dict(envelope)
        field = self._by_key["Outbound"][f"{self._type}={rest.pop(self._type)}"]
        payload = (
            None if field.type == "Empty" else self._single(rest[self._payload], field.type, 0)
        )
        if payload is None:
            payload = _SCALARS[field.type]() if field.type in _SCALARS else {}
        else:
            del rest[self._payload]
        members = {field.name: payload, **self._members(rest, "Outbound", 0)}
        return self._outbound(**members).SerializeToString()

    def _object(self, message: Any, name: str, room: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for field in self._required[name]:
            result[field.key] = {} if field.label == "map" else []
        fields = self._by_number[name]
        # In the order of their numbers, so `json_fields` is last and has the last word.
        for descriptor, value in message.ListFields():
            field = fields[descriptor.number]
            if field.is_verbatim:
                result[field.key] = value
            elif field.label == "repeated":
                result[field.key] = [self._value(item, field.type, room) for item in value]
            elif field.label != "map":
                result[field.key] = self._value(value, field.type, room)
            else:
                entries = {pair.key: self._value(pair.value, field.type, room) for pair in value}
                result |= entries if field is self._table[name].fields[-1] else {field.key: entries}
        return result

    def _value(self, value: Any, type_: str, room: int) -> Any:
        if type_ == "double":
            if not math.isfinite(value):
                raise Invalid("a number must be finite")
            return int(value) if value.is_integer() and abs(value) <= _EXACT_DOUBLE else value
        if type_ in _SCALARS:
            return value
        if type_ == "Json":
            return read_exact_json(value.text.encode(), room)
        members = self._object(value, type_, room)
        if not self._table[type_].is_choice:
            return members
        if len(members) != 1:
            raise Invalid(f"a `{type_}` must have one of its values")
        return next(iter(members.values()))

    def _members(self, value: dict[str, Any], name: str, depth: int) -> dict[str, Any]:
        """The arguments of a message's class, which builds all that is nested in one call."""
        fields, json_fields = self._by_key[name], self._table[name].fields[-1]
        members: dict[str, Any] = {}
        for key, item in value.items():
            if not (field := fields.get(key)) or field is json_fields or field.label == "oneof":
                held = None
            elif field.label == "optional":
                held = self._single(item, field.type, depth)
            else:
                held = self._collection(item, field, depth)
            if field and held is not None:
                members[field.name] = held
            else:
                entry = {"key": key, "value": self._single(item, "Json", depth)}
                members.setdefault(json_fields.name, []).append(entry)
        return members

    def _collection(self, value: Any, field: _Field, depth: int) -> list[Any] | None:
        is_map = field.label == "map"
        # On the wire, an empty collection is an absent one.
        if not (isinstance(value, dict if is_map else list) and (value or field.is_required)):
            return None
        sent = value.values() if isinstance(value, dict) else value
        items = [self._single(item, field.type, depth) for item in sent]
        if None in items:
            return None
        return (
            [{"key": k, "value": v} for k, v in zip(value, items, strict=True)] if is_map else items
        )

    def _single(self, value: Any, type_: str, depth: int) -> Any:
        """None if that type cannot hold it exactly."""
        if kind := _SCALARS.get(type_):
            if type(value) is not int:
                return value if kind is not int and isinstance(value, kind) else None
            fits = -(2**63) <= value < 2**63 if kind is int else abs(value) <= _EXACT_DOUBLE
            return value if fits and kind in (int, float) else None
        if type_ == "Json":
            return {"text": write_json(value).decode()}
        if not self._table[type_].is_choice:
            fits = isinstance(value, dict) and depth < _DEEPEST
            return self._members(value, type_, depth + 1) if fits else None
        field = self._by_key[type_].get(_KINDS.get(type(value), ""))
        held = self._single(value, field.type, depth + 1) if field else None
        return {field.name: held} if field and held is not None else None


def _file_of(table: Mapping[str, _Message]) -> descriptor_pb2.FileDescriptorProto:
    """The published file's twin on the wire. A map is the list of entries that it is sent as."""
    file = descriptor_pb2.FileDescriptorProto(name="protocol.proto", syntax="proto3")
    _declare(file.message_type.add(name="Json"), "text", 1, "string")
    for name, layout in table.items():
        message = file.message_type.add(name=name)
        groups: dict[str, int] = {}
        for field in sorted(layout.fields, key=lambda field: field.label != "oneof"):
            type_ = field.type
            if field.label == "map":
                entry = message.nested_type.add(name=f"entry{field.number}")
                _declare(entry, "key", 1, "string")
                _declare(entry, "value", 2, field.type)
                type_ = f"{name}.{entry.name}"
            declared = _declare(message, field.name, field.number, type_)
            if field.label in ("repeated", "map"):
                declared.label = _Descriptor.LABEL_REPEATED
            else:  # A oneof of its own is what gives a field presence.
                group = "choice" if field.label == "oneof" else f"has_{field.name}"
                declared.oneof_index = groups.setdefault(group, len(groups))
        for group in groups:
            message.oneof_decl.add(name=group)
    return file


def _declare(
    message: descriptor_pb2.DescriptorProto, name: str, number: int, type_: str
) -> descriptor_pb2.FieldDescriptorProto:
    field = message.field.add(name=name, number=number, label=_Descriptor.LABEL_OPTIONAL)
    if type_ in _SCALARS:
        field.type = _Descriptor.Type.Value(f"TYPE_{type_.upper()}")
    else:
        field.type, field.type_name = _Descriptor.TYPE_MESSAGE, f".{type_}"
    return field
