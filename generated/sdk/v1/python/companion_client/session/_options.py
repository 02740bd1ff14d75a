"""What a session can be given."""

from collections.abc import Sequence
from typing import TypedDict

from .. import models, params
from ._stores import Store


class SessionOptions(TypedDict, total=False):
    tools: Sequence[params.ToolParam | models.Tool]
    modalities: Sequence[str]
    context_kinds: Sequence[str | params.ContextKindParam | models.ContextKind]
    handles: Sequence[str]
    visitor: params.VisitorParam | models.Visitor
    """Makes it a session in which the companion speaks to this visitor, for its owner."""
    session: str
    """The id of a session to resume, if it is not the store's."""
    store: Store
    """Keeps the session's id, its cursor and its queue. In memory unless you give one."""
    signing_secret: str
    """Signs `report`, for a key that was made with `signed`."""
    max_queued: int
    """The offline queue's size, 1,000 by default. With 0, nothing is queued."""
    replay_tool_calls: bool
    """If false, the calls that a resume finds pending are only listed, in `hello`."""
