"""What a sensitive action is. To add one, put it in `Companion.actions`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from handlers.storage.database import Transaction


class ActionFailed(Exception):
    """Its message is the outcome that the user reads."""


@dataclass(frozen=True)
class Approval:
    id: str
    """The same on every attempt."""
    user_id: str
    args: dict[str, Any]


@dataclass(frozen=True)
class InTransaction:
    """An effect that needs only our database, and commits with its approval and its result.

    So no crash can come between them. If it raises ActionFailed, what it wrote before is kept.
    """

    run: Callable[[Transaction, Approval], Awaitable[str]]


@dataclass(frozen=True, kw_only=True)
class Action:
    """A tool that the model can ask for, and that runs only once the user approves."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema for an object. The model's arguments are checked against it."""
    scope: str
    resolve: Callable[[Transaction, str, dict[str, Any]], Awaitable[dict[str, Any]]] | None = None
    """Makes a user's arguments exact before they are shown, or raises ActionFailed."""
    summarize: Callable[[dict[str, Any]], str]
    """What the user is asked to approve."""
    perform: Callable[[Approval], Awaitable[str]] | InTransaction
    """Returns the outcome, or raises ActionFailed."""
    is_idempotent: bool = False
    """Whether it has one effect for each approval id. Only then is it run again after a crash."""
    seconds: float = 60
