"""The messages of protocol.yaml, and the socket that carries them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from apivow.contract.model.operations import Requirement, scopes_in
from apivow.contract.nodes import Node, Position, Schema
from apivow.contract.schemas import Schemas

DEFAULT_MAX_FRAME_BYTES = 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Message:
    type: str
    description: str
    scopes: tuple[str, ...]
    retired: bool
    component: str
    """The schema of the whole envelope."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class Protocol:
    inbound: Mapping[str, Message]
    outbound: Mapping[str, Message]
    description: str
    type_field: str
    payload_field: str
    node: Node = field(repr=False, compare=False)

    def payload_of(self, message: Message, schemas: Schemas) -> list[Schema]:
        return schemas.properties(schemas.components[message.component]).get(self.payload_field, [])


class Stamp(Enum):
    """A value that is made afresh for each message."""

    ID = "id"
    MILLISECONDS = "ms"
    DATE_TIME = "time"


@dataclass(frozen=True, kw_only=True)
class SocketStream:
    """How SDKs get an operation's events over the socket."""

    operation: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, Any] = field(default_factory=dict)
    cursor_field: str
    ready: str
    position_field: str
    event: str = "message"


@dataclass(frozen=True, kw_only=True)
class Socket:
    path: str
    security: tuple[Requirement, ...]
    opening: Message | None
    token_field: str | None
    error: Message | None
    reply_field: str | None
    id_field: str | None
    time_field: str | None
    max_frame_bytes: int
    json_subprotocol: str | None
    protobuf_subprotocol: str | None
    field_numbers: Node | None
    """What protobuf.yaml records. None unless it speaks protobuf."""
    stream: SocketStream | None
    node: Node = field(repr=False, compare=False)

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_in(self.security)

    def envelope_of(self, message: Message, schemas: Schemas) -> dict[str, Any]:
        """What can be filled in without a handler: stamps, constants and required defaults."""
        schema = schemas.components[message.component]
        envelope: dict[str, Any] = {}
        for name, own in schemas.properties(schema).items():
            is_text = "string" in schemas.types(*own)
            fixed = schemas.only_value(*own)
            fixed = schemas.default(*own) if fixed is None else fixed
            if name == self.id_field and is_text:
                envelope[name] = Stamp.ID
            elif name == self.time_field:
                envelope[name] = Stamp.DATE_TIME if is_text else Stamp.MILLISECONDS
            elif fixed is not None and name in schemas.required(schema):
                envelope[name] = fixed
        return envelope
