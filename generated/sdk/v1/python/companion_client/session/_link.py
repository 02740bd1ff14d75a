"""A session's tie to the server: the hello, the queue, and what the store keeps of them."""

import asyncio
from contextlib import suppress
from itertools import count
from typing import Any

from .. import ApiError, AsyncClient, models
from ..codes import HttpCode, SdkCode
from . import _requests
from ._callbacks import Callbacks
from ._delivery import Delivery, Message
from ._errors import NotDelivered, is_offline
from ._options import SessionOptions
from ._outbox import Outbox
from ._replies import Replies
from ._sender import Sender
from ._state import Request, State, StateKeeper
from ._stores import MemoryStore
from ._tasks import Tasks

_MAX_QUEUED = 1000


class Link:
    def __init__(
        self,
        client: AsyncClient,
        options: SessionOptions,
        callbacks: Callbacks,
        tasks: Tasks,
        replies: Replies[Message],
    ) -> None:
        self.hello: models.HelloAck | None = None
        self.is_open = False
        visitor = options.get("visitor")
        self.visitor = None if visitor is None else models.Visitor.model_validate(visitor).id
        self._client, self._options = client, options
        self._callbacks, self._tasks, self._replies = callbacks, tasks, replies
        self._keeper = StateKeeper(options.get("store") or MemoryStore())
        self._greeting = asyncio.Lock()
        signing = _requests.signing(options.get("signing_secret"))
        self._sender = Sender(client, callbacks, replies, signing)
        self._adopt(State())

    def _adopt(self, state: State) -> None:
        self.state = state
        self._numbers = count(max((queued.number for queued in state.queue), default=0) + 1)
        self.delivery = Delivery(state, self._save, self._callbacks, self._replies)
        self.outbox = Outbox(
            state.queue,
            self._options.get("max_queued", _MAX_QUEUED),
            self._client._transport,
            self._send_queued,
            self._report_later,
            self._save,
        )
        for request in state.queue:
            if request.kind == "answer":
                self.delivery.skip_call(request.arguments["call_id"])

    async def open(self) -> None:
        self._adopt(await self._load())
        try:
            await self.greet()
        except ApiError as error:
            if error.code == HttpCode.MISSING_TOKEN:
                message = "The client has no token. Give it `token`."
                raise ApiError(message, code=SdkCode.MISSING_OPTION) from error
            if not (is_offline(error) and self.state.session):
                raise
        await self._keeper.save(self.state)

    def start(self) -> None:
        self.is_open = True
        self.replay()
        self._tasks.start(self.outbox.keep_sending())

    async def close(self) -> None:
        was_open, self.is_open = self.is_open, False
        self.delivery.stop()
        await self._tasks.close()
        self._replies.fail_all(ApiError("The session was closed.", code=SdkCode.ABORTED))
        try:
            if was_open:
                await self._keeper.save(self.state)
        finally:
            self._keeper.close()

    async def _load(self) -> State:
        state, wanted = await self._keeper.load(), self._options.get("session")
        is_another = wanted not in (None, state.session) or state.visitor != self.visitor
        if state.session and is_another:
            raise ValueError("The store holds another session. Give each one a store of its own.")
        return state if state.session else State(visitor=self.visitor)

    async def greet(self, *, again: bool = False) -> str:
        """Says hello, unless that has been done, and returns the session's id."""
        async with self._greeting:
            if self.hello and not again:
                return self.hello.session
            state = self.state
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
            self.delivery.resume(hello)
            if known == hello.session and furthest > hello.resume_cursor:
                self.delivery.rewind(hello.resume_cursor)
                message = "The stored cursor is past the end of the log, and has been moved back."
                self._report_later(ApiError(message, code=HttpCode.INVALID_REQUEST))
            if self.is_open:
                self.replay()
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
        errors = [refusal, *(NotDelivered(request, refusal) for request in self.state.queue)]
        self.state.queue.clear()
        self.state.session = hello.session
        self.delivery.rewind(hello.resume_cursor)
        self._replies.fail_paused(refusal)
        await self._save()
        for error in errors:
            if self.is_open:  # The callback may then send, which waits for this hello.
                self._report_later(error)
            else:
                await self._callbacks.report(error)

    def replay(self) -> None:
        if self._options.get("replay_tool_calls", True):
            self._tasks.start(self.delivery.replay())

    async def send_or_queue(self, request: Request) -> Any:
        request.number = next(self._numbers)
        if self.outbox.is_ahead_of(request):
            await self.outbox.add(request)
        try:
            outcome = await self._send(request, stream=self._callbacks.has("delta"))
        except ApiError as error:
            if is_offline(error) and self.outbox.limit:
                await self.outbox.add(request, error)
            raise
        self.outbox.wake()
        if request.kind != "report":
            await self._deliver(outcome)
        return outcome

    async def _send_queued(self, request: Request) -> None:
        outcome = await self._send(_requests.aged(request), stream=False)
        if request.kind != "report":
            self._tasks.start(self._deliver(outcome))

    async def _send(self, request: Request, *, stream: bool) -> Any:
        session = self.state.session
        if session != await self.greet() or not session:
            raise ApiError("The server no longer has the session.", code=HttpCode.SESSION_NOT_FOUND)
        try:
            return await self._sender.send(session, request, stream=stream)
        except ApiError as error:
            if error.code == HttpCode.SESSION_NOT_FOUND:
                with suppress(ApiError):
                    await self.greet(again=True)
            raise

    async def _deliver(self, answer: models.Answer) -> None:
        await self.delivery.from_answer(answer)
        await self._save()

    async def _save(self) -> None:
        """A store that fails is reported, and the session goes on from memory."""
        if self.is_open:
            try:
                await self._keeper.save(self.state)
            except Exception as error:
                self._report_later(error)

    def _report_later(self, error: Exception) -> None:
        self._tasks.start(self._callbacks.report(error))
