"""The message protocol as AsyncAPI 3, from the server's side."""

from collections.abc import Mapping
from typing import Any

from apivow.contract.model import Message, Protocol, Socket
from apivow.contract.names import plain_names
from apivow.contract.nodes import Node, drop_empty, reference, referenced_name
from apivow.contract.schemas import map_subschemas
from apivow.ir.publication import Publication, notice_fields

_OPENAPI_ONLY = ("discriminator", "example", "externalDocs", "xml")


def asyncapi_document(publication: Publication, protocol: Protocol) -> dict[str, Any]:
    major = publication.major
    directions = {"receive": protocol.inbound.values(), "send": protocol.outbound.values()}
    messages = {message.component: message for group in directions.values() for message in group}
    roots = {name: major.schemas.components[name] for name in messages}
    names = plain_names(sorted({*roots, *major.schemas.reachable(roots.values())}))
    path = major.socket and major.socket.path
    info = drop_empty(
        title=major.title,
        version=major.version,
        description=protocol.description,
        **{"x-deprecation": notice_fields(major.notice)},
    )
    return {
        "asyncapi": "3.0.0",
        "info": info,
        "defaultContentType": "application/json",
        "channels": {
            "messages": {
                "address": path and major.prefix + path,
                "messages": {names[k]: _message(message, names) for k, message in messages.items()},
                **(_binding(major.socket) if major.socket else {}),
            }
        },
        "operations": {
            f"{action}{names[message.component]}": {
                "action": action,
                "channel": {"$ref": "#/channels/messages"},
                "messages": [{"$ref": f"#/channels/messages/messages/{names[message.component]}"}],
            }
            for action, group in directions.items()
            for message in group
        },
        "components": {
            "schemas": {
                new: _draft_7(major.schemas.components[old], names, publication)
                for old, new in names.items()
            }
        },
    }


def _binding(socket: Socket) -> dict[str, Any]:
    """The socket's own settings, for which AsyncAPI has no words, go in an extension."""
    return {
        "bindings": {"ws": {"method": "GET"}},
        "x-socket": {
            **socket.node.without("path", "stream"),
            "security": [{k: list(v) for k, v in need.items()} for need in socket.security],
            "max_frame_bytes": socket.max_frame_bytes,
        },
    }


def _message(message: Message, names: Mapping[str, str]) -> dict[str, Any]:
    return drop_empty(
        name=message.type,
        description=message.description,
        deprecated=message.retired,
        payload={"$ref": reference(names[message.component])},
        **{"x-scopes": list(message.scopes)},
    )


def _draft_7(schema: Any, names: Mapping[str, str], publication: Publication) -> Any:
    """AsyncAPI's schemas are JSON Schema draft 7."""
    if not isinstance(schema, Node):
        return schema
    result = map_subschemas(schema, lambda _, child: _draft_7(child, names, publication))
    result = result.without(*_OPENAPI_ONLY)
    publication.fold_registry(result)
    if "$ref" in result:
        result["$ref"] = reference(names[referenced_name(result["$ref"])])
        if len(result) > 1:
            result["allOf"] = [{"$ref": result.pop("$ref")}, *result.get("allOf", ())]
    if "prefixItems" in result:
        result["additionalItems"] = result.get("items", True)
        result["items"] = result.pop("prefixItems")
    needs = {name: {"required": keys} for name, keys in result.pop("dependentRequired", {}).items()}
    for dependencies in filter(None, (needs, result.pop("dependentSchemas", None))):
        result["allOf"] = [*result.get("allOf", ()), {"dependencies": dependencies}]
    return result
