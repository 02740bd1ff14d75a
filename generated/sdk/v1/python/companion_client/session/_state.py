"""What a session needs in order to carry on after a restart."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter, with_config

from .._core.styles import json_text
from .._core.values import read_json
from ._stores import FileStore, Store, in_use


@dataclass(eq=False)
class Request:
    """Something to send. It has the same ids however often it is sent."""

    kind: Literal["say", "act", "answer", "report"]
    """The method that made it."""
    arguments: dict[str, Any]
    """For the generated client's method, as plain JSON."""
    number: int = 0
    """Its place among the session's requests."""
    failures: int = 0
    """How often the server has failed it since it was queued."""
    made_at: float = field(default_factory=time.time)

    @property
    def starts_a_turn(self) -> bool:
        return self.kind in ("say", "act")


@with_config(extra="forbid")
@dataclass
class State:
    session: str | None = None
    visitor: str | None = None
    cursor: int = 0
    """The log has been delivered up to this event."""
    ahead: list[int] = field(default_factory=list)
    """The replies past the cursor that were delivered from a request's answer."""
    views: list[str] = field(default_factory=list)
    """The ids of the latest views, which each later answer of their turn lists again."""
    queue: list[Request] = field(default_factory=list)

    def advance(self, cursor: int) -> None:
        self.cursor = max(self.cursor, cursor)
        self.ahead = [seq for seq in self.ahead if seq > self.cursor]


class StateKeeper:
    """Has one thread, so that saves keep their order and a slow disk does not stop the loop."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "companion-store")
        self._text: str | None = None
        """What the store held when it was last read or written here."""

    async def load(self) -> State:
        try:
            text = self._text = await asyncio.wrap_future(self._thread.submit(self._store.load))
            return State() if text is None else TypeAdapter(State).validate_python(read_json(text))
        except ValueError as error:
            raise ValueError(f"{self._store!r} does not hold a session's state.") from error

    async def save(self, state: State) -> None:
        text = json_text(vars(state) | {"queue": [vars(request) for request in state.queue]})
        try:
            saving = self._thread.submit(self._replace, text)
        except RuntimeError:  # The program is exiting, and Python has stopped the thread.
            self._replace(text)
        else:
            await asyncio.wrap_future(saving)

    def _replace(self, text: str) -> None:
        if isinstance(self._store, FileStore):
            self._store.save(text, self._require_unchanged)
        else:
            self._require_unchanged()
            self._store.save(text)
        self._text = text

    def _require_unchanged(self) -> None:
        """Writing over another session's save would lose its queue."""
        if self._store.load() not in (None, self._text):
            raise in_use(self._store)

    def close(self) -> None:
        self._thread.shutdown(wait=False)
