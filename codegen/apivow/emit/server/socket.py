"""A major's socket: the class that handles it, and how the runtime serves it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apivow.contract.diagnostics import BadSpec, Diagnostic
from apivow.contract.model import Message, Protocol, Socket, Stamp
from apivow.contract.nodes import reference, to_node
from apivow.emit.python.names import attribute_names
from apivow.emit.server.interface import Interface
from apivow.emit.server.routes import Routes, with_slots
from apivow.emit.server.schema_writer import SchemaWriter
from apivow.emit.source import Code, call
from apivow.ir.api import Api


@dataclass(frozen=True)
class MessageHandler:
    method: str
    annotation: Code
    description: str


def message_handlers(interface: Interface) -> dict[str, MessageHandler]:
    """By message type. A retired message has none: it is ignored like an unknown one."""
    protocol = interface.major.protocol
    inbound = protocol.inbound if protocol and interface.major.socket else {}
    methods = attribute_names(f"on {type_}" for type_ in inbound)
    return {
        type_: MessageHandler(
            methods[f"on {type_}"],
            _annotation(message, interface),
            f"`{type_}`\n\n{message.description}",
        )
        for type_, message in inbound.items()
        if not message.retired
    }


def socket_route(interface: Interface, routes: Routes) -> Code | None:
    major = interface.major
    if not ((socket := major.socket) and (protocol := major.protocol)):
        return None

    def kind(message: Message, writer: SchemaWriter, handler: str | None = None) -> Code:
        schema = to_node({"$ref": reference(message.component)}, message.position)
        typing = (writer.add(schema), _annotation(message, interface))
        return call("MessageKind", *typing, scopes=message.scopes, handler=handler)

    return call(
        "SocketRoute",
        path=socket.path,
        security=socket.security,
        is_shared=interface.fit.shares_socket or None,
        type_field=protocol.type_field,
        payload_field=protocol.payload_field,
        id_field=socket.id_field,
        opening=socket.opening and socket.opening.type,
        token_field=socket.token_field,
        max_frame_bytes=socket.max_frame_bytes,
        json_subprotocol=socket.json_subprotocol,
        protobuf_subprotocol=socket.protobuf_subprotocol,
        **_error_keywords(socket, protocol, interface.api, routes.responses),
        inbound={
            type_: kind(protocol.inbound[type_], routes.requests, handler.method)
            for type_, handler in message_handlers(interface).items()
        },
        outbound={k: kind(message, routes.responses) for k, message in protocol.outbound.items()},
    )


def socket_parameters(interfaces: Mapping[str, Interface]) -> dict[str, str]:
    """The keyword of `create_app` for each major whose socket needs handlers of its own."""
    return {
        name: "socket" if name == own.contract.implemented else f"{name}_socket"
        for name, own in interfaces.items()
        if own.major.socket and own.major.status != "retired" and not own.fit.shares_socket
    }


def _annotation(message: Message, interface: Interface) -> Code:
    return interface.annotations.of(interface.shapes.messages[id(message)], "models")


def _error_keywords(
    socket: Socket, protocol: Protocol, api: Api, writer: SchemaWriter
) -> dict[str, Any]:
    if not socket.error:
        return {}
    payload = protocol.payload_of(socket.error, api.major.schemas)
    if not payload or (template := api.error_bodies.templates.of(payload[0])) is None:
        problem = f"The payload of `{socket.error.type}` has no place for an error's text."
        fix = "Give it a string property called `message`."
        raise BadSpec((Diagnostic(socket.node.at("error"), "socket", problem, fix),))
    key = writer.add(payload[0], "socket", "error")
    return {
        "error": socket.error.type,
        "reply_field": socket.reply_field,
        "error_body": call("ErrorBody", "application/json", key, with_slots(template)),
        "error_envelope": {
            name: call("Slot", value.value) if isinstance(value, Stamp) else value
            for name, value in socket.envelope_of(socket.error, api.major.schemas).items()
        },
    }
