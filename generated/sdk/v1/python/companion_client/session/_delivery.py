"""Gives each message and tool call to the app once, from an answer or from the log."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic_core import from_json

from .. import Unknown, models
from .._core import ApiModel
from ._callbacks import Callbacks
from ._errors import failure_of
from ._replies import Replies
from ._state import State

REMEMBERED = 1000
"""At least this many replies and tool calls are recognised when they come again."""


@dataclass(frozen=True)
class Message:
    """What the companion says."""

    id: str
    seq: int
    """Its number in the session's log."""
    text: str
    reply_to: str | None
    """The id of the input that it answers."""
    trigger: str | None
    """The kind of world event that prompted it."""
    refused: bool
    """Whether the model declined, as `text` then says."""


@dataclass(frozen=True)
class Delta:
    """A piece of a reply. The text of the message is the one that counts."""

    text: str
    reply_to: str


@dataclass(frozen=True)
class ToolCall:
    """The companion asks the app to run a tool, and waits for `answer`."""

    id: str
    name: str
    args: dict[str, Any] | None
    """None if the model did not write a JSON object."""
    raw_args: str
    """What the model wrote."""
    replayed: bool
    """Whether it was pending when the session resumed, so that the app may have run it before."""


class Delivery:
    def __init__(
        self,
        state: State,
        save: Callable[[], Awaitable[None]],
        callbacks: Callbacks,
        replies: Replies[Message],
    ) -> None:
        self._state, self._save, self._callbacks, self._replies = state, save, callbacks, replies
        self._seen: dict[str | int, None] = {}
        """Tool calls by id and messages by number, oldest first."""
        self._under_way: set[int] = set()
        self._pending: list[models.ToolCall] = []
        self._resumed_at = 0
        self._reading = 0

    def resume(self, hello: models.HelloAck) -> None:
        """Of the calls logged so far, only those that the server lists still want an answer."""
        self._pending, self._resumed_at = hello.pending_tool_calls, hello.resume_cursor

    def rewind(self, cursor: int) -> None:
        """For a log that has lost its end, whose numbers will be used again."""
        self._state.cursor, self._state.ahead, self._reading = cursor, [], cursor
        self._seen = {key: None for key in self._seen if isinstance(key, str)}

    def stop(self) -> None:
        """What is with a callback now counts as delivered. That may be the one that closes."""
        self._state.ahead += self._under_way
        self._state.advance(self._reading)

    def skip_call(self, call_id: str) -> None:
        self._is_new(call_id)

    async def replay(self) -> None:
        if self._callbacks.has("tool_call"):
            pending, self._pending = self._pending, []
            await self._calls(pending, replayed=True)

    async def from_answer(self, answer: models.Answer) -> None:
        if answer.kind == "message":
            await self._views(answer.views or ())
            await self._message(answer.envelope, answer.seq)
        elif answer.kind == "paused":
            await self._views(answer.views or ())
            await self._calls(answer.calls)

    async def from_log(self, envelope: object, seq: int) -> None:
        if seq <= self._state.cursor:
            return
        self._reading = seq
        await self._dispatch(envelope, seq)
        self._state.advance(seq)
        await self._save()

    async def _dispatch(self, envelope: object, seq: int) -> None:
        match envelope:
            case models.CompanionMessageMessage():
                await self._message(envelope, seq)
            case models.CompanionToolCallMessage(payload=call):
                if seq > self._resumed_at:
                    await self._calls([call])
            case models.CompanionConfirmRequestMessage(payload=confirmation):
                await self._callbacks.call("confirmation", confirmation)
            case models.CompanionUiMessage(payload=view):
                await self._views([view])
            case models.DataActivityMessage(payload=activity):
                await self._callbacks.call("activity", activity)
            case models.ControlErrorMessage(payload=failure):
                error = failure_of(failure)
                self._replies.note_failure(failure.reply_to, error)
                await self._callbacks.report(error)
            case Unknown():
                pass
            case ApiModel():
                await self._callbacks.call("event", envelope)

    async def _message(self, envelope: models.CompanionMessageMessage, seq: int) -> None:
        said, state = envelope.payload, self._state
        message = Message(
            envelope.id, seq, said.text, said.reply_to, said.trigger, bool(said.refused)
        )
        if seq > state.cursor and seq not in state.ahead and self._is_new(seq):
            self._under_way.add(seq)
            try:
                await self._callbacks.call("message", message)
            finally:
                # Only now, so that a crash in a callback does not lose the message.
                self._under_way.remove(seq)
                if seq > state.cursor:
                    state.ahead.append(seq)
                self._replies.settle(said.reply_to, message)
        elif seq not in self._under_way:
            self._replies.settle(said.reply_to, message)

    async def _views(self, views: Iterable[models.UiView]) -> None:
        for view in views:
            if view.id not in self._state.views:
                self._state.views = [*self._state.views[-REMEMBERED:], view.id]
                await self._callbacks.call("ui", view)

    async def _calls(self, calls: Iterable[models.ToolCall], *, replayed: bool = False) -> None:
        pending = {call.id for call in self._pending}
        # All are claimed first, since the answer to each one lists the rest again.
        for call in [call for call in calls if self._is_new(call.id)]:
            is_replayed = replayed or call.id in pending
            parsed = ToolCall(call.id, call.name, _parsed(call.args), call.args, is_replayed)
            await self._callbacks.call("tool_call", parsed)

    def _is_new(self, key: str | int) -> bool:
        if key in self._seen:
            return False
        self._seen[key] = None
        if max(len(self._seen), len(self._state.ahead)) > 2 * REMEMBERED:
            self._forget()
        return True

    def _forget(self) -> None:
        """The cursor passes what is forgotten, so that the log cannot bring it again."""
        oldest = list(islice(self._seen, max(len(self._seen) - REMEMBERED, 0)))
        while len(oldest) > REMEMBERED // 2 and isinstance(oldest[-1], str):
            oldest.pop()  # A turn's calls are forgotten with its reply, which follows them.
        for key in oldest:
            del self._seen[key]
        replies = [key for key in oldest if isinstance(key, int)]
        self._state.advance(max([0, *replies, *self._state.ahead[:-REMEMBERED]]))


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        # Some models write nothing for a tool with no parameters.
        args = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return None
    return args if isinstance(args, dict) else None
