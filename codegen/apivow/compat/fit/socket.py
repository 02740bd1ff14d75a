"""Whether two majors' sockets can have the same handlers. Messages are not bridged."""

from typing import Any

from apivow.contract.model import Major, Message
from apivow.contract.nodes import Node
from apivow.contract.schemas import map_subschemas

_PROSE = ("description", "title", "example", "examples", "deprecated")


def shares_socket(major: Major, implemented: Major) -> bool:
    """Whether the implemented major takes all its messages, and those of both are the same."""
    own, theirs = major.protocol, implemented.protocol
    if not (own and theirs):
        return False
    sockets = (major.socket, implemented.socket)
    openings = [socket and (socket.opening and socket.opening.type,) for socket in sockets]
    taken = {type_ for type_, message in theirs.inbound.items() if not message.retired}
    needed = {type_ for type_, message in own.inbound.items() if not message.retired}
    if openings[0] != openings[1] or not needed <= taken:
        return False
    pairs = [(own.inbound[type_], theirs.inbound[type_]) for type_ in needed]
    shared = (type_ for type_ in own.outbound if type_ in theirs.outbound)
    pairs += [(own.outbound[type_], theirs.outbound[type_]) for type_ in shared]
    return all(_meaning(one, major) == _meaning(other, implemented) for one, other in pairs)


def _meaning(message: Message, major: Major) -> dict[str, Any]:
    def bare(schema: Any) -> Any:
        if not isinstance(schema, Node):
            return schema
        return map_subschemas(schema.without(*_PROSE), lambda _, child: bare(child))

    components = major.schemas.components
    names = {message.component, *major.schemas.reachable([components[message.component]])}
    return {name: bare(components[name]) for name in names}
