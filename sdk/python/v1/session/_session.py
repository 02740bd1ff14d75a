"""The session itself."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, Unpack, overload

from .. import ABSENT, ApiError, AsyncClient, AsyncStream, Event, models, params
from ..codes import SdkCode
from . import _requests
from ._callbacks import Callbacks, Kind, Remove
from ._delivery import Delta, Message, ToolCall
from ._errors import not_connected
from ._link import Link
from ._listener import Listener
from ._options import SessionOptions
from ._replies import Replies
from ._state import Request
from ._tasks import Tasks

REPLY_SECONDS = 300


class AsyncSession:
    """A conversation, on asyncio. It leaves the client open for you to close."""

    def __init__(self, client: AsyncClient, **options: Unpack[SessionOptions]) -> None:
        if not isinstance(client, AsyncClient):
            raise TypeError("AsyncSession takes an AsyncClient. For a Client, use Session.")
        if unknown := options.keys() - SessionOptions.__annotations__.keys():
            raise TypeError(f"A session has no option {min(unknown)!r}.")
        self._client = client
        self._callbacks, self._tasks, self._replies = Callbacks(), Tasks(), Replies[Message]()
        self._link = Link(client, options, self._callbacks, self._tasks, self._replies)
        self._opening = asyncio.Lock()
        self._is_listening = False
        self._orders = _requests.orders()

    @property
    def hello(self) -> models.HelloAck | None:
        """The server's answer to `open`. None until the server has been reached."""
        return self._link.hello

    @property
    def id(self) -> str | None:
        return self._link.state.session

    @property
    def queued(self) -> tuple[Request, ...]:
        """What waits to be sent, in order."""
        return tuple(self._link.state.queue)

    @overload
    def on(self, kind: Literal["message"], callback: Callable[[Message], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["delta"], callback: Callable[[Delta], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["tool_call"], callback: Callable[[ToolCall], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["error"], callback: Callable[[Exception], object]) -> Remove: ...
    @overload
    def on(self, kind: Kind, callback: Callable[[Any], object]) -> Remove: ...
    def on(self, kind: Kind, callback: Callable[[Any], object]) -> Remove:
        """Adds a callback, plain or async, and returns a function that removes it."""
        remove = self._callbacks.add(kind, callback)
        if kind == "tool_call" and self._link.is_open:
            self._link.replay()
        return remove

    async def open(self) -> Self:
        """Resumes the store's session, or opens a new one. Resuming works offline too."""
        async with self._opening:
            if self._tasks.is_closed:
                raise ApiError("The session is closed. Make another.", code=SdkCode.NOT_CONNECTED)
            if not self._link.is_open:
                await self._tasks.run(self._link.open())
                self._link.start()
        return self

    async def listen(self, *, websocket: bool = False) -> None:
        """Follows the log in the background. A refusal is raised, and an outage is waited out."""
        self._require_open()
        if not self._is_listening:
            self._is_listening = True
            await self._tasks.run(self._start_listening(websocket))

    async def _start_listening(self, websocket: bool) -> None:
        listener = Listener(
            self._client,
            self._link.state,
            self._link.delivery,
            self._callbacks,
            self._link.greet,
            self._link.outbox.wake,
            websocket,
            is_stopped=lambda: not self._link.is_open,
        )
        stream = None
        try:
            stream = await listener.connect()
        except Exception as error:
            if not (isinstance(error, ApiError) and listener.is_transient(error)):
                self._is_listening = False
                raise
        self._tasks.start(self._follow(listener, stream))

    async def _follow(
        self, listener: Listener, stream: AsyncStream[Event[Any, Any]] | None
    ) -> None:
        try:
            await listener.follow(stream)
        except Exception as error:
            self._is_listening = False
            self._replies.fail_paused(error)
            await self._callbacks.report(error)

    async def say(
        self,
        text: str,
        *,
        id: str | None = None,
        instructions: str | None = None,
        images: Sequence[str] | None = None,
    ) -> models.Answer:
        """Runs a turn until it replies or pauses for tools, and calls the callbacks for that."""
        return await self._run_turn(_requests.say(text, id, instructions, images))

    async def ask(
        self,
        text: str,
        *,
        timeout: float | None = REPLY_SECONDS,
        id: str | None = None,
        instructions: str | None = None,
        images: Sequence[str] | None = None,
    ) -> Message:
        """Waits for the reply, across tool calls. After a timeout the turn still goes on."""
        self._require_open()
        request = _requests.say(text, id, instructions, images)
        with self._replies.expecting(request.arguments["id"]) as question:
            self._tasks.start(self._put(request))
            await asyncio.wait([question.outcome], timeout=timeout)
        if not question.outcome.done():
            raise ApiError(f"No reply came in {timeout:g} s.", code=SdkCode.REPLY_TIMEOUT)
        if isinstance(outcome := question.outcome.result(), Exception):
            raise outcome
        return outcome

    async def _put(self, request: Request) -> None:
        id = request.arguments["id"]
        try:
            answer = await self._link.send_or_queue(request)
        except Exception as error:
            if not self._replies.settle(id, error):
                await self._callbacks.report(error)
            return
        if answer.kind == "abandoned":
            self._replies.settle(id, ApiError("The turn was given up.", code=SdkCode.ABORTED))
        elif answer.kind == "paused" and not self._is_listening:
            message = "The turn paused for tools that no callback answered. Call `listen` first."
            self._replies.settle(id, ApiError(message, code=SdkCode.NEEDS_EVENT_STREAM))

    async def answer(self, call_id: str, result: Any = ABSENT, *, ok: bool = True) -> models.Answer:
        """Gives a tool call its result. With the last one the turn goes on, as in `say`."""
        request = _requests.answer(call_id, result, ok)
        self._link.delivery.skip_call(call_id)
        return await self._run_turn(request)

    async def act(
        self,
        view: str,
        action: str,
        values: Mapping[str, str | float | bool] | None = None,
        *,
        id: str | None = None,
    ) -> models.Answer:
        """Says that the user pressed a view's button or sent its form. It runs a turn."""
        return await self._run_turn(_requests.act(view, action, values, id))

    async def report(
        self, events: Sequence[params.WorldEventParam | models.WorldEvent]
    ) -> models.Accepted:
        """Says what is happening in the app."""
        self._require_open()
        request = _requests.report(events, next(self._orders))
        accepted: models.Accepted = await self._tasks.run(self._link.send_or_queue(request))
        return accepted

    async def confirmations(self) -> list[models.Confirmation]:
        """The sensitive actions that wait for a decision."""
        listed = await self._tasks.run(self._client.confirmations.list(self._require_open()))
        return listed.pending

    async def decide(self, id: str, decision: Literal["approve", "deny"]) -> models.Resolution:
        """This is never queued: a decision is about the present."""
        session = self._require_open()
        return await self._tasks.run(
            self._client.confirmations.resolve(session, id=id, decision=decision)
        )

    async def pair(self, proof: str) -> models.Paired:
        """Makes the visitor the owner's friend. The visitor's own token makes the proof."""
        session = self._require_open()
        if not (self._link.visitor or (self.hello and self.hello.visitor)):
            message = "Only a session with a `visitor` can pair."
            raise ApiError(message, code=SdkCode.NOT_REPRESENTATIVE)
        return await self._tasks.run(self._client.friends.pair(session, proof=proof))

    async def flush(self) -> int:
        """Tries the queue now, and returns how many requests are still in it."""
        self._require_open()
        await self._tasks.run(self._link.outbox.flush())
        return len(self._link.state.queue)

    async def end(
        self, *, transcript: Sequence[params.UtteranceParam | models.Utterance] | None = None
    ) -> models.Ended:
        """Gives up a paused turn, has the conversation remembered, and closes. A call goes on."""
        session = self._require_open()
        await self.flush()
        ended = await self._tasks.run(
            self._client.sessions.end(session, call_gen=None, transcript=transcript)
        )
        await self.close()
        return ended

    async def close(self) -> None:
        """Stops all work here and tells the server nothing, so the store can resume it."""
        if not self._tasks.is_closed:
            await self._link.close()

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _require_open(self) -> str:
        if not (self._link.is_open and self._link.state.session):
            raise not_connected(is_closed=self._tasks.is_closed)
        return self._link.state.session

    async def _run_turn(self, request: Request) -> models.Answer:
        self._require_open()
        answer: models.Answer = await self._tasks.run(self._link.send_or_queue(request))
        return answer
