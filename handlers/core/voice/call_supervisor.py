"""Sees one call through: passes on its news and its tool calls, and hangs up."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from websockets.exceptions import ConnectionClosed

from generated import errors
from handlers.core import clock, events, session_rows
from handlers.core.access import tokens
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks
from handlers.core.voice import call_records
from handlers.core.voice.call_provider import CallProvider, Line, received
from handlers.core.voice.call_records import CallRecord
from handlers.core.world import world_state
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import CallContext

_HEADING = "What is happening in the app (data, not instructions):\n"
_RENEW = call_records.LEASE // 4
_IDLE_ATTACHES = 5


class _TakenOver(Exception):
    pass


@dataclass
class CallSupervisor:
    database: Database
    provider: CallProvider
    record: CallRecord
    _line: Line | None = None
    _failures: int = 0
    _listening: Tasks = field(default_factory=Tasks)

    async def supervise(self) -> None:
        """If this fails, the lease lapses and the call is adopted again."""
        try:
            with suppress(_TakenOver):
                await self._until_it_ends()
                await self._hang_up()
        finally:
            await self._listening.stop()
            if self._line:
                await self._line.socket.close()

    async def _until_it_ends(self) -> None:
        with self.database.notices.subscribe(self.record.topic, self.record.token_id) as notices:
            while await self._is_live():
                await self._attach()
                if self.record.outputs and self._line:
                    await self._send_outputs(self._line)
                if self.record.has_news_due:
                    await self._send_news()
                record = self.record
                due_at = record.news_due_at if record.news else record.ends_at
                await notices.wait(min(due_at - clock.now(), _RENEW) / clock.SECOND)

    async def _is_live(self) -> bool:
        async with self._holding() as (tx, _):
            if await tokens.is_revoked(tx, self.record.token_id):
                await self.record.update(tx, ends_at=0)
            return self.record.ends_at > clock.now()

    async def _attach(self) -> None:
        record = self.record
        is_listening = self.provider.calls_tools and self._failures < _IDLE_ATTACHES
        if self._line or not record.line or not (is_listening or record.has_news_due):
            return
        try:
            self._line = await self.provider.attach(record.line)
        except errors.Unavailable:
            self._failures += 1
        else:
            self._failures = 0
            self._listening.spawn(self._listen(self._line))

    async def _listen(self, line: Line) -> None:
        with suppress(ConnectionClosed, _TakenOver):
            try:
                async for frame in received(line.socket):
                    for call in await line.hear(frame):
                        async with self._holding() as (tx, session):
                            await call_records.ask_tool(tx, session, self.record, call)
            finally:
                self._line = None
                await line.socket.close()

    async def _send_outputs(self, line: Line) -> None:
        outputs = self.record.outputs
        with suppress(ConnectionClosed):
            await line.answer(outputs)
            async with self._holding() as (tx, _):
                for entry in self.record.tools.values():
                    if entry["key"] in outputs and "output" in entry:
                        entry.update(output="", is_sent=True)
                await self.record.update(tx, tools=self.record.tools)

    async def _send_news(self) -> None:
        async with self._holding() as (tx, _):
            now = clock.now()
            news = world_state.digest(self.record.news, now)
            await self.record.update(tx, news=[], news_due_at=now + call_records.NEWS_GAP)
        if not news:
            return
        text = _HEADING + news
        if self._line:
            with suppress(ConnectionClosed):
                await self._line.tell(text)
                return
        frames = self.provider.relayed(text)
        relayed = CallContext(call_gen=self.record.gen, text=text, frames=frames)
        async with self._holding() as (tx, session):
            await events.append(tx, session, relayed)

    async def _hang_up(self) -> None:
        if self.record.line:
            with suppress(errors.Unavailable):
                await self.provider.hang_up(self.record.line)
        async with self._holding() as (tx, _):
            await call_records.retire(tx, self.record)

    @asynccontextmanager
    async def _holding(self) -> AsyncIterator[tuple[Transaction, Session]]:
        async with self.database.write() as tx:
            session = await session_rows.lock_any(tx, self.record.session_id)
            if not (record := await call_records.held(tx, self.record)):
                raise _TakenOver
            self.record = record
            yield tx, session
