"""A conversation with the companion, which outlasts lost connections and restarts."""

from ._blocking import Session
from ._delivery import Delta, Message, ToolCall
from ._errors import NotDelivered, QueuedOffline
from ._options import SessionOptions
from ._session import AsyncSession
from ._state import Request
from ._stores import FileStore, MemoryStore, Store

__all__ = [
    "AsyncSession",
    "Delta",
    "FileStore",
    "MemoryStore",
    "Message",
    "NotDelivered",
    "QueuedOffline",
    "Request",
    "Session",
    "SessionOptions",
    "Store",
    "ToolCall",
]
