"""A call as it is stored. The session must be locked.

Any worker can leave news or a tool's result here. The one that holds the lease passes it on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, func, select

from apivow.runtime import ABSENT
from handlers.core import clock, events
from handlers.core.ids import new_id
from handlers.core.model import Call
from handlers.core.session_rows import Session
from handlers.core.turns import toolbox
from handlers.core.turns.messages import Forwarded, ToolResult
from handlers.core.world import world_state
from handlers.core.world.world_state import WorldEvent
from handlers.storage.database import Row, Transaction
from handlers.storage.documents import ToolCall
from handlers.storage.tables import calls

LONGEST = 20 * clock.MINUTE
LEASE = 15 * clock.SECOND
NEWS_GAP = 3 * clock.SECOND
_GATHERING = clock.SECOND // 4
_MOST_TOOL_CALLS = 100
_NO_LEASE = {"lease": "", "lease_until": 2**62}
"""Nobody holds it, and it never lapses."""


@dataclass
class CallRecord:
    session_id: str
    gen: int
    provider: str
    token_id: str
    line: str | None
    ends_at: int
    lease: str
    lease_until: int
    news: list[world_state.Entry] = field(default_factory=list)
    news_due_at: int = 0
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By our id for a tool call: the provider's `key`, and `asked`, `output`, `is_sent` in turn."""

    @property
    def row(self) -> ColumnElement[bool]:
        return (calls.c.session_id == self.session_id) & (calls.c.gen == self.gen)

    @property
    def topic(self) -> str:
        return f"call:{self.session_id}"

    @property
    def has_news_due(self) -> bool:
        return bool(self.news) and self.news_due_at <= clock.now()

    @property
    def outputs(self) -> dict[str, str]:
        """The results that the call has not had, by the provider's ids."""
        unsent = (entry for entry in self.tools.values() if not entry.get("is_sent"))
        return {entry["key"]: entry["output"] for entry in unsent if "output" in entry}

    async def update(self, tx: Transaction, **values: Any) -> None:
        await tx.run(calls.update().where(self.row).values(values))
        vars(self).update(values)

    async def change(self, tx: Transaction, **values: Any) -> None:
        """An update that the lease's holder must act on."""
        await self.update(tx, **values)
        tx.notify(self.topic)


async def create(
    tx: Transaction, session: Session, provider: str, token_id: str, line: str | None
) -> CallRecord:
    """It takes the number of the next event, which announces it."""
    await close(tx, session)
    gen, ends_at = session.last_seq + 1, clock.now() + LONGEST
    record = CallRecord(session.id, gen, provider, token_id, line, ends_at, **_new_lease())
    await tx.run(calls.insert().values(vars(record)))
    return record


async def live(tx: Transaction, session: Session) -> CallRecord | None:
    is_live = (calls.c.session_id == session.id) & (calls.c.ends_at > clock.now())
    return _record(await tx.first(calls.select().where(is_live)))


async def latest_gen(tx: Transaction, session: Session) -> int | None:
    """Of the last call, live or not. None if the session has had none."""
    latest = select(func.max(calls.c.gen)).where(calls.c.session_id == session.id)
    [[gen]] = await tx.all(latest)
    return None if gen is None else int(gen)


async def close(tx: Transaction, session: Session, gen: object = ABSENT) -> None:
    """A number, or None, that is not the live call's leaves it alone."""
    if (record := await live(tx, session)) and gen in (ABSENT, record.gen):
        await record.change(tx, ends_at=0)


async def divert(
    tx: Transaction, session: Session, news: Sequence[WorldEvent]
) -> Sequence[WorldEvent]:
    """Keeps the events that are for the live call, and returns the others."""
    spoken = [event for event in news if event.is_spoken]
    if not (spoken and (record := await live(tx, session))):
        return news
    now = clock.now()
    if not record.news:
        await record.change(tx, news_due_at=max(record.news_due_at, now + _GATHERING))
    await record.update(tx, news=world_state.merged(record.news, spoken, now))
    return [event for event in news if not event.is_spoken]


async def ask_tool(tx: Transaction, session: Session, record: CallRecord, call: Call) -> None:
    """Passes the voice model's call to the app, under the name that the app declared."""
    call_id = new_id("tc")
    entry: dict[str, Any] = {"key": call.id}
    if tool := toolbox.Toolbox(await session.tools(tx), ()).by_alias.get(call.name):
        asked = ToolCall(id=call_id, name=tool.name, args=call.args or "{}")
        entry["asked"] = {"name": asked.name, "args": asked.args}
        await events.append(tx, session, asked)
    else:
        entry["output"] = toolbox.NO_SUCH_TOOL
    latest = [*record.tools.items(), (call_id, entry)][-_MOST_TOOL_CALLS:]
    await record.change(tx, tools=dict(latest))


async def pending_tools(tx: Transaction, session: Session) -> list[ToolCall]:
    record = await live(tx, session)
    entries = record.tools.items() if record else ()
    return [
        ToolCall(id=call_id, **entry["asked"]) for call_id, entry in entries if "asked" in entry
    ]


async def answer_tool(tx: Transaction, session: Session, result: ToolResult) -> Forwarded | None:
    """None unless the live call asked for this."""
    record = await live(tx, session)
    if not (record and (entry := record.tools.get(result.call_id))):
        return None
    if "output" in entry:
        return Forwarded(is_repeat=True)
    entry.pop("asked", None)
    entry["output"] = toolbox.output(result)
    await record.change(tx, tools=record.tools)
    return Forwarded()


async def held(tx: Transaction, record: CallRecord) -> CallRecord | None:
    """As it now stands, with the lease renewed. None if another worker has taken it over."""
    renew = calls.update().where(record.row, calls.c.lease == record.lease)
    return _record(await tx.first(renew.values(lease_until=clock.now() + LEASE).returning(calls)))


async def retire(tx: Transaction, record: CallRecord) -> None:
    """A session keeps its last call's row, since a transcript may come long after the hang-up."""
    await record.update(tx, line=None, news=[], tools={}, **_NO_LEASE)
    retired = calls.delete().filter_by(session_id=record.session_id, **_NO_LEASE)
    await tx.run(retired.where(calls.c.gen < record.gen))


async def any_orphaned(tx: Transaction) -> bool:
    return bool(await tx.first(calls.select().where(calls.c.lease_until <= clock.now()).limit(1)))


async def adopt(tx: Transaction) -> list[CallRecord]:
    """Takes over the calls whose worker has gone. It needs no lock."""
    claim = calls.update().where(calls.c.lease_until <= clock.now()).values(_new_lease())
    return [CallRecord(**row._asdict()) for row in await tx.all(claim.returning(calls))]


def _new_lease() -> dict[str, Any]:
    return {"lease": new_id("lease"), "lease_until": clock.now() + LEASE}


def _record(row: Row | None) -> CallRecord | None:
    return CallRecord(**row._asdict()) if row else None
