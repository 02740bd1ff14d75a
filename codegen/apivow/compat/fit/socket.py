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
    openings = [
        e.socket and (e.socket.opening and e.socket.opening.type,) for e in (major, implemented)
    ]
    taken = {type_ for type_, each in theirs.inbound.items() if not each.retired}
    needed = {type_ for type_, each in own.inbound.items() if not each.retired}
    if openings[0] != openings[1] or not needed <= taken:
        return False
    pairs = [(own.inbound[type_], theirs.inbound[type_]) for type_ in needed]
    pairs += [(e, theirs.outbound[k]) for k, e in own.outbound.items() if k in theirs.outbound]
    return all(_meaning(one, major) == _meaning(other, implemented) for one, other in pairs)


def _meaning(message: Message, major: Major) -> dict[str, Any]:
    def bare(schema: Any) -> Any:
        if not isinstance(schema, Node):
            return schema
        return map_subschemas(schema.without(*_PROSE), lambda _, child: bare(child))

    components = major.schemas.components
    names = {message.component, *major.schemas.reachable([components[message.component]])}
    return {name: bare(components[name]) for name in names}
