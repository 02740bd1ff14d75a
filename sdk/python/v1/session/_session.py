"""The session itself."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal, Self, TypedDict, Unpack, overload

from .. import ABSENT, ApiError, AsyncClient, AsyncStream, Event, models, params
from ..codes import HttpCode, SdkCode
from . import _requests
from ._callbacks import Callbacks, Kind, Remove
from ._delivery import Delivery, Delta, Message, ToolCall
from ._errors import NotDelivered, is_offline
from ._listener import Listener
from ._outbox import Outbox
from ._replies import Replies
from ._sender import Sender
from ._state import Request, State, StateKeeper
from ._stores import MemoryStore, Store
from ._tasks import Tasks

REPLY_SECONDS = 300
_MAX_QUEUED = 1000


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


class AsyncSession:
    """A conversation, on asyncio. It leaves the client open for you to close."""

    def __init__(self, client: AsyncClient, **options: Unpack[SessionOptions]) -> None:
        if not isinstance(client, AsyncClient):
            raise TypeError("AsyncSession takes an AsyncClient. For a Client, use Session.")
        if unknown := options.keys() - SessionOptions.__annotations__.keys():
            raise TypeError(f"A session has no option {min(unknown)!r}.")
        self.hello: models.HelloAck | None = None
        """The server's answer to `open`. None until the server has been reached."""
        self._client, self._options = client, options
        visitor = options.get("visitor")
        self._visitor = None if visitor is None else models.Visitor.model_validate(visitor).id
        self._keeper = StateKeeper(options.get("store") or MemoryStore())
        self._callbacks, self._tasks, self._replies = Callbacks(), Tasks(), Replies[Message]()
        self._opening, self._greeting = asyncio.Lock(), asyncio.Lock()
        self._is_open = self._is_listening = False
        signing = _requests.signing(options.get("signing_secret"))
        self._sender = Sender(client, self._callbacks, self._replies, signing)
        self._orders = _requests.orders()
        self._adopt(State())

    def _adopt(self, state: State) -> None:
        self._state = state
        self._numbers = count(max((queued.number for queued in state.queue), default=0) + 1)
        self._delivery = Delivery(state, self._save, self._callbacks, self._replies)
        self._outbox = Outbox(
            state.queue,
            self._options.get("max_queued", _MAX_QUEUED),
            self._client._transport,
            self._send_queued,
            self._report_later,
            self._save,
        )
        for request in state.queue:
            if request.kind == "answer":
                self._delivery.skip_call(request.arguments["call_id"])

    @property
    def id(self) -> str | None:
        return self._state.session

    @property
    def queued(self) -> tuple[Request, ...]:
        """What waits to be sent, in order."""
        return tuple(self._state.queue)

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
        if kind == "tool_call" and self._is_open:
            self._replay()
        return remove

    async def open(self) -> Self:
        """Resumes the store's session, or opens a new one. Resuming works offline too."""
        async with self._opening:
            if self._tasks.is_closed:
                raise ApiError("The session is closed. Make another.", code=SdkCode.NOT_CONNECTED)
            if not self._is_open:
                await self._tasks.run(self._open())
                self._is_open = True
                self._replay()
                self._tasks.start(self._outbox.keep_sending())
        return self

    async def _open(self) -> None:
        self._adopt(await self._load())
        try:
            await self._greet()
        except ApiError as error:
            if error.code == HttpCode.MISSING_TOKEN:
                message = "The client has no token. Give it `token`."
                raise ApiError(message, code=SdkCode.MISSING_OPTION) from error
            if not (is_offline(error) and self._state.session):
                raise
        await self._keeper.save(self._state)

    async def _load(self) -> State:
        state, wanted = await self._keeper.load(), self._options.get("session")
        is_another = wanted not in (None, state.session) or state.visitor != self._visitor
        if state.session and is_another:
            raise ValueError("The store holds another session. Give each one a store of its own.")
        return state if state.session else State(visitor=self._visitor)

    async def _greet(self, *, again: bool = False) -> str:
        """Says hello, unless that has been done, and returns the session's id."""
        async with self._greeting:
            if self.hello and not again:
                return self.hello.session
            state = self._state
            known, furthest = state.session, max([state.cursor, *state.ahead])
            try:
                hello = await self._say_hello(state.session or self._options.get("session"))
            except ApiError as error:
                if error.code != HttpCode.SESSION_NOT_FOUND or "session" in self._options:
                    raise
                hello = await self._say_hello(None)
                await self._start_afresh(hello, error)
            self.hello = hello
            if not state.session:
                state.session, state.cursor = hello.session, hello.resume_cursor
            self._delivery.resume(hello)
            if known == hello.session and furthest > hello.resume_cursor:
                self._delivery.rewind(hello.resume_cursor)
                message = "The stored cursor is past the end of the log, and has been moved back."
                self._report_later(ApiError(message, code=HttpCode.INVALID_REQUEST))
            if self._is_open:
                self._replay()
            return hello.session

    async def _say_hello(self, session: str | None) -> models.HelloAck:
        options = self._options
        return await self._client.sessions.create(
            session=session,
            tools=options.get("tools"),
            modalities=options.get("modalities"),
            context_kinds=options.get("context_kinds"),
            handles=options.get("handles"),
            visitor=options.get("visitor"),
        )

    async def _start_afresh(self, hello: models.HelloAck, refusal: ApiError) -> None:
        """The queue is not carried over, since the store may have been another user's."""
        errors = [refusal, *(NotDelivered(request, refusal) for request in self._state.queue)]
        self._state.queue.clear()
        self._state.session = hello.session
        self._delivery.rewind(hello.resume_cursor)
        self._replies.fail_paused(refusal)
        await self._save()
        for error in errors:
            if self._is_open:  # The callback may then send, which waits for this hello.
                self._report_later(error)
            else:
                await self._callbacks.report(error)

    def _replay(self) -> None:
        if self._options.get("replay_tool_calls", True):
            self._tasks.start(self._delivery.replay())

    async def listen(self, *, websocket: bool = False) -> None:
        """Follows the log in the background. A refusal is raised, and an outage is waited out."""
        self._require_open()
        if not self._is_listening:
            self._is_listening = True
            await self._tasks.run(self._start_listening(websocket))

    async def _start_listening(self, websocket: bool) -> None:
        listener = Listener(
            self._client,
            self._state,
            self._delivery,
            self._callbacks,
            self._greet,
            self._outbox.wake,
            websocket,
            is_stopped=lambda: not self._is_open,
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
            answer = await self._send_or_queue(request)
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
        self._delivery.skip_call(call_id)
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
        accepted: models.Accepted = await self._tasks.run(self._send_or_queue(request))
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
        if not (self._visitor or (self.hello and self.hello.visitor)):
            message = "Only a session with a `visitor` can pair."
            raise ApiError(message, code=SdkCode.NOT_REPRESENTATIVE)
        return await self._tasks.run(self._client.friends.pair(session, proof=proof))

    async def flush(self) -> int:
        """Tries the queue now, and returns how many requests are still in it."""
        self._require_open()
        await self._tasks.run(self._outbox.flush())
        return len(self._state.queue)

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
        if self._tasks.is_closed:
            return
        was_open, self._is_open = self._is_open, False
        self._delivery.stop()
        await self._tasks.close()
        self._replies.fail_all(ApiError("The session was closed.", code=SdkCode.ABORTED))
        try:
            if was_open:
                await self._keeper.save(self._state)
        finally:
            self._keeper.close()

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _require_open(self) -> str:
        if not (self._is_open and self._state.session):
            message = "The session is closed." if self._tasks.is_closed else "Call `open` first."
            raise ApiError(message, code=SdkCode.NOT_CONNECTED)
        return self._state.session

    async def _run_turn(self, request: Request) -> models.Answer:
        self._require_open()
        answer: models.Answer = await self._tasks.run(self._send_or_queue(request))
        return answer

    async def _send_or_queue(self, request: Request) -> Any:
        request.number = next(self._numbers)
        if self._outbox.is_ahead_of(request):
            await self._outbox.add(request)
        try:
            outcome = await self._send(request, stream=self._callbacks.has("delta"))
        except ApiError as error:
            if is_offline(error) and self._outbox.limit:
                await self._outbox.add(request, error)
            raise
        self._outbox.wake()
        if request.kind != "report":
            await self._deliver(outcome)
        return outcome

    async def _send_queued(self, request: Request) -> None:
        outcome = await self._send(_requests.aged(request), stream=False)
        if request.kind != "report":
            self._tasks.start(self._deliver(outcome))

    async def _send(self, request: Request, *, stream: bool) -> Any:
        session = self._state.session
        if session != await self._greet() or not session:
            raise ApiError("The server no longer has the session.", code=HttpCode.SESSION_NOT_FOUND)
        try:
            return await self._sender.send(session, request, stream=stream)
        except ApiError as error:
            if error.code == HttpCode.SESSION_NOT_FOUND:
                with suppress(ApiError):
                    await self._greet(again=True)
            raise

    async def _deliver(self, answer: models.Answer) -> None:
        await self._delivery.from_answer(answer)
        await self._save()

    async def _save(self) -> None:
        """A store that fails is reported, and the session goes on from memory."""
        if self._is_open:
            try:
                await self._keeper.save(self._state)
            except Exception as error:
                self._report_later(error)

    def _report_later(self, error: Exception) -> None:
        self._tasks.start(self._callbacks.report(error))
