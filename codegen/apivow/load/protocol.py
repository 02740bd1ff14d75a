"""protocol.yaml. Each message becomes a schema, so that OpenAPI documents can refer to it."""

from apivow.common.pointers import pointer
from apivow.contract.diagnostics import Report
from apivow.contract.extensions import OPEN_UNION
from apivow.contract.model import Message, Protocol, Registries
from apivow.contract.names import Claim, pascal, settle
from apivow.contract.nodes import Node, copied, to_node
from apivow.load.bundling import Bundler
from apivow.load.references import Address
from apivow.load.registries import check_scopes

_DIRECTIONS = ("inbound", "outbound")


def read_protocol(node: Node, bundler: Bundler, registries: Registries, report: Report) -> Protocol:
    file = node.position.file
    names = _component_names(node)
    type_field, payload_field = node.get("type_field", "type"), node.get("payload_field", "payload")
    messages: dict[str, dict[str, Message]] = {}
    for direction in _DIRECTIONS:
        entries = node.child(direction)
        messages[direction] = {}
        for type_ in entries:
            entry = entries.child(type_)
            check_scopes(entry.get("scopes", ()), entry.at("scopes"), registries, report)
            address = Address(file, (direction, type_))
            name = names[direction, type_]
            envelope = _envelope(node, direction, type_, type_field, payload_field)
            bundler.add_schema(name, envelope, address)
            if isinstance(entry.get("payload"), Node) and "$ref" not in entry["payload"]:
                address = Address(file, (direction, type_, "payload"))
                bundler.add_schema(_payload_name(name), copied(entry["payload"]), address)
            messages[direction][type_] = Message(
                type=type_,
                description=entry.get("description", ""),
                scopes=tuple(entry.get("scopes", ())),
                retired=entry.get("retired", False),
                component=name,
                position=entries.at(type_),
            )
        if entries:
            name = f"{direction.title()}Message"
            bundler.add_schema(name, _union(node, direction), Address(file, (direction,)))
    return Protocol(
        inbound=messages["inbound"],
        outbound=messages["outbound"],
        description=node.get("description", ""),
        type_field=type_field,
        payload_field=payload_field,
        node=node,
    )


def _component_names(node: Node) -> dict[tuple[str, str], str]:
    def name(direction: str, type_: str) -> str:
        goes_both_ways = all(type_ in node.child(direction) for direction in _DIRECTIONS)
        prefix = "Outbound" if goes_both_ways and direction == "outbound" else ""
        return f"{prefix}{pascal(type_)}Message"

    types = [(direction, type_) for direction in _DIRECTIONS for type_ in node.child(direction)]
    return settle({key: Claim(name(*key), "/".join(key)) for key in types})


def _payload_name(message_name: str) -> str:
    return "Payload".join(message_name.rsplit("Message", 1))


def _envelope(node: Node, direction: str, type_: str, type_field: str, payload_field: str) -> Node:
    entry = node.child(direction).child(type_)
    own: dict[str, object] = {type_field: {"type": "string", "const": type_}}
    if "payload" in entry:
        payload = entry["payload"]
        is_inline = isinstance(payload, Node) and "$ref" not in payload
        payload_ref = {"$ref": pointer(direction, type_, "payload")}
        own[payload_field] = payload_ref if is_inline else copied(payload)
    envelope = copied(node.child("envelope"))
    required = envelope.get("required", [])
    schema = {
        **envelope,
        "type": "object",
        "required": [*required, *own] if isinstance(required, list) else required,
        "properties": {**envelope.child("properties"), **own},
    }
    if "description" in entry:
        schema["description"] = entry["description"]
    return Node(to_node(schema, entry.position), entry.position, envelope.lines)


def _union(node: Node, direction: str) -> Node:
    schema = {
        "description": f"Any {direction} message. More types may be added.",
        "oneOf": [{"$ref": pointer(direction, type_)} for type_ in node[direction]],
        OPEN_UNION: True,
    }
    return Node(to_node(schema, node.at(direction)), node.at(direction))
