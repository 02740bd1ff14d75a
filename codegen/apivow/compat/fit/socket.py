"""Whether two majors' sockets can have the same handlers."""

from typing import Any

from apivow.contract.keywords import PROSE
from apivow.contract.model import Major, Message
from apivow.contract.nodes import Node
from apivow.contract.schemas import map_subschemas
from apivow.contract.views import Direction


def shares_socket(major: Major, implemented: Major) -> bool:
    """Whether the implemented major takes all its messages, and those of both are the same."""
    pairs = message_pairs(major, implemented)
    return pairs is not None and all(
        _meaning(own, major) == _meaning(other, implemented) for _, own, other in pairs
    )


def message_pairs(major: Major, served: Major) -> list[tuple[Direction, Message, Message]] | None:
    """None if the served major opens otherwise, or does not take one of the messages."""
    own, theirs = major.protocol, served.protocol
    if not (own and theirs):
        return None
    sockets = (major.socket, served.socket)
    openings = [socket and (socket.opening and socket.opening.type,) for socket in sockets]
    if own.type_field != theirs.type_field:
        return None
    taken = {type_ for type_, message in theirs.inbound.items() if not message.retired}
    needed = [type_ for type_, message in own.inbound.items() if not message.retired]
    if openings[0] != openings[1] or not taken.issuperset(needed):
        return None
    shared = (type_ for type_ in own.outbound if type_ in theirs.outbound)
    pairs: list[tuple[Direction, Message, Message]]
    pairs = [("request", own.inbound[type_], theirs.inbound[type_]) for type_ in needed]
    return pairs + [("response", own.outbound[t], theirs.outbound[t]) for t in shared]


def _meaning(message: Message, major: Major) -> dict[str, Any]:
    def bare(schema: Any) -> Any:
        if not isinstance(schema, Node):
            return schema
        return map_subschemas(schema.without(*PROSE, "deprecated"), lambda _, child: bare(child))

    components = major.schemas.components
    names = {message.component, *major.schemas.reachable([components[message.component]])}
    return {name: bare(components[name]) for name in names}
