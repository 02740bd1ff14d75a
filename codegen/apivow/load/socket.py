"""The `socket` of protocol.yaml, and the field numbers of protobuf.yaml."""

from collections.abc import Iterator

from apivow.contract.diagnostics import Report, suggest
from apivow.contract.model import Major, Message, Protocol, Registries, Socket, SocketStream
from apivow.contract.model.messages import DEFAULT_MAX_FRAME_BYTES
from apivow.contract.nodes import Node, Position
from apivow.contract.schemas import Schemas
from apivow.load.security import read_requirements


def read_socket(
    major: Major, numbers: Node | None, registries: Registries, report: Report
) -> Socket | None:
    protocol = major.protocol
    if not protocol or "path" not in (node := protocol.node.child("socket")):
        return None
    security = node.get("security", major.document.get("security", []))
    opening, error = node.child("opening"), node.child("error")
    subprotocols = node.child("subprotocols")
    socket = Socket(
        path=node["path"],
        security=read_requirements(security, major.schemes, registries, report),
        opening=_message(opening, protocol, "inbound", report),
        token_field=opening.get("token_field"),
        error=_message(error, protocol, "outbound", report),
        reply_field=error.get("reply_field"),
        id_field=node.get("id_field"),
        time_field=node.get("time_field"),
        max_frame_bytes=int(node.get("max_frame_bytes", DEFAULT_MAX_FRAME_BYTES)),
        json_subprotocol=subprotocols.get("json"),
        protobuf_subprotocol=subprotocols.get("protobuf"),
        field_numbers=_checked(numbers, protocol, report) if "protobuf" in subprotocols else None,
        stream=SocketStream(**node["stream"]) if "stream" in node and not report.failed else None,
        node=node,
    )
    if not report.failed:
        _check(socket, protocol, major.schemas, report)
        _check_credentials(socket, protocol, report)
        if socket.stream:
            for key, problem in _stream_problems(socket.stream, socket, protocol, major):
                at = node["stream"].at(key)
                report.error("socket", at, problem, "Correct it, or remove `stream`.")
    return socket


def _message(node: Node, protocol: Protocol, direction: str, report: Report) -> Message | None:
    messages: dict[str, Message] = getattr(protocol, direction)
    if "type" in node and node["type"] not in messages:
        fix = suggest(node["type"], messages, f"Declare it under `{direction}`.")
        message = f"`{node['type']}` is not an {direction} message."
        report.error("socket", node.at("type"), message, fix)
    return messages.get(node.get("type", ""))


def _check(socket: Socket, protocol: Protocol, schemas: Schemas, report: Report) -> None:
    def need(node: Node, key: str, properties: dict[str, object], holder: str) -> None:
        if key in node and node[key] not in properties:
            fix = suggest(node[key], properties, "Declare it there.")
            report.error("socket", node.at(key), f"{holder} has no `{node[key]}`.", fix)

    node = socket.node
    for key in ("id_field", "time_field"):
        need(node, key, protocol.node.child("envelope").child("properties"), "The envelope")
    for section, key, message in (
        ("opening", "token_field", socket.opening),
        ("error", "reply_field", socket.error),
    ):
        if message:
            declared = schemas.properties(*protocol.payload_of(message, schemas))
            need(node.child(section), key, {**declared}, f"The payload of `{message.type}`")
    if socket.reply_field and not socket.id_field:
        fix = "Set `id_field` to the envelope's property that identifies a message."
        report.error("socket", node.at("error"), "`reply_field` has no id to repeat.", fix)
    if socket.json_subprotocol and socket.json_subprotocol == socket.protobuf_subprotocol:
        problem = "The two formats have one subprotocol."
        report.error("socket", node.at("subprotocols"), problem, "Rename one of them.")
    if socket.error:
        known = {protocol.payload_field, *socket.envelope_of(socket.error, schemas)}
        for name in schemas.required(schemas.components[socket.error.component]) - known:
            problem = f"The server cannot fill in `{name}` when it sends `{socket.error.type}`."
            fix = "Name it as `id_field` or `time_field`, give it a default, or make it optional."
            report.error("socket", node.at("error"), problem, fix)


def _check_credentials(socket: Socket, protocol: Protocol, report: Report) -> None:
    """Without a scheme, nobody is authenticated. Format 1 allows that, so these only warn."""
    if any(socket.security):
        return
    cause = "since the socket has no security scheme."
    fix = "Give `socket` a `security` that names a scheme, or remove `{}`."
    for messages, fate in ((protocol.inbound, "send"), (protocol.outbound, "receive")):
        for message in messages.values():
            if message.scopes and not message.retired:
                problem = f"No caller has the scopes to {fate} `{message.type}`, {cause}"
                report.warn("socket-security", message.position, problem, fix.format("scopes"))
    if socket.token_field:
        at = socket.node["opening"].at("token_field")
        problem = f"The token in `{socket.token_field}` is never checked, {cause}"
        report.warn("socket-security", at, problem, fix.format("token_field"))


def _stream_problems(
    stream: SocketStream, socket: Socket, protocol: Protocol, major: Major
) -> Iterator[tuple[str, str]]:
    schemas, parameters = major.schemas, stream.parameters
    operation = next((op for op in major.operations if op.id == stream.operation), None)
    if not (operation and operation.sdk.stream.resume):
        yield "operation", f"`{stream.operation}` is not an operation whose stream resumes."
    else:
        for name in parameters.keys() - {parameter.name for parameter in operation.parameters}:
            yield "parameters", f"`{operation.id}` has no parameter `{name}`."
    payload = protocol.payload_of(socket.opening, schemas) if socket.opening else []
    sent = {*parameters.values(), *stream.constants, stream.cursor_field}
    for name in sent - schemas.properties(*payload).keys():
        yield "parameters", f"There is no opening message whose payload has `{name}`."
    if stream.ready not in protocol.outbound:
        yield "ready", f"`{stream.ready}` is not an outbound message."
    if stream.position_field not in protocol.node.child("envelope").child("properties"):
        yield "position_field", f"The envelope has no `{stream.position_field}`."


def _checked(numbers: Node | None, protocol: Protocol, report: Report) -> Node:
    folder = protocol.node.position.file.rpartition("/")[0]
    recorded = Node({}, Position(f"{folder}/protobuf.yaml")) if numbers is None else numbers
    for name in recorded:
        owners: dict[int, str] = {}
        for key, number in recorded.child(name).items():
            if (owner := owners.setdefault(number, key)) != key:
                message = f"`{owner}` and `{key}` both have the number {number} in `{name}`."
                fix = "Delete the line that is not released yet, and run `apivow generate`."
                report.error("field-number", recorded[name].at(key), message, fix)
    return recorded
