"""The bases of what handlers return when a bare body does not say enough."""

from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class Reply(Generic[T]):
    """One of an operation's declared responses. Each generated subclass stands for one."""

    body: T


@dataclass
class EmptyReply:
    """A declared response that has no body."""


@dataclass
class Event(Generic[T]):
    """A server-sent event. Where the spec names its events, each has a generated subclass."""

    data: T
    _: KW_ONLY
    id: str | int | None = None
    name: str | None = None
    """Used only where the spec leaves the name open."""
    retry_ms: int | None = None
