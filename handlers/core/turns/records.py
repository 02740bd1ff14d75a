"""A turn as it is stored, and each change of its state. The session must be locked.

    running -> done | failed | paused        paused -> running | abandoned        failed -> running

A running turn belongs to the worker that holds its lease. If the lease lapses, the turn fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel
from sqlalchemy import (
    ColumnElement,
    Select,
    bindparam,
    literal,
    select,
)

from generated.errors import StreamCode
from handlers.core import clock, confirmations, events, history
from handlers.core.ids import new_id
from handlers.core.metering.limits import Limits
from handlers.core.model import Message
from handlers.core.session_rows import Session
from handlers.core.turns import toolbox
from handlers.core.turns.messages import Replied, ToolResult
from handlers.storage.database import Row, Transaction
from handlers.storage.documents import Failure, Said, ToolCall, Usage, View
from handlers.storage.prepared import Prepared
from handlers.storage.tables import tool_calls, turns

LEASE = 10 * clock.SECOND
INTERRUPTED = "The server stopped during the turn. Send the same input id to carry on."

State: TypeAlias = Literal["running", "paused", "done", "failed", "abandoned"]

_OF_SESSION = turns.c.session_id == bindparam("of_session")
_IS_NAMED = _OF_SESSION & (turns.c.id == bindparam("turn_id"))
_IS_RUNNING = turns.c.state == "running"
_FIND = Prepared(turns.select().where(_IS_NAMED))
_OPEN = Prepared(
    turns.select().where(_OF_SESSION, turns.c.state.in_([literal("running"), literal("paused")]))
)
_RENEW = Prepared(
    turns.update()
    .where(_IS_NAMED, _IS_RUNNING, turns.c.lease == bindparam("held"))
    .values(lease_until=bindparam("until"))
)


class Progress(BaseModel):
    """All that another worker needs to carry the turn on."""

    text: str
    images: list[str] = []
    instructions: str = ""
    trigger: str | None = None
    steps: list[Message] = []
    """The model's tool calls so far, and their results."""
    usage: Usage | None = None
    views: list[View] = []


@dataclass
class Turn:
    session_id: str
    id: str
    state: State
    lease: str
    lease_until: int
    started_at: int
    progress: Progress
    answer: dict[str, Any] | None

    @property
    def reply_to(self) -> str | None:
        return None if self.progress.trigger else self.id

    async def save(self, tx: Transaction, state: State, **values: Any) -> None:
        vars(self).update(values, state=state)
        # One that failed before its first step starts afresh from the input that is sent again.
        is_over = state in ("done", "abandoned") or (state == "failed" and not self.progress.steps)
        progress = None if is_over else self.progress.model_dump(mode="json")
        key = {"session_id": self.session_id, "id": self.id}
        await tx.update(turns, **key, state=state, progress=progress, **values)
        tx.notify(self.session_id)


async def create(tx: Transaction, session: Session, turn_id: str, progress: Progress) -> Turn:
    values = {"session_id": session.id, "id": turn_id, "started_at": clock.now(), **_new_lease()}
    stored = progress.model_dump(mode="json")
    await tx.add(turns, state="running", progress=stored, **values)
    return Turn(state="running", progress=progress, answer=None, **values)


async def find(tx: Transaction, session: Session, turn_id: str) -> Turn | None:
    return _turn(await tx.first(_FIND, of_session=session.id, turn_id=turn_id))


async def get(tx: Transaction, session: Session, turn_id: str) -> Turn:
    turn = await find(tx, session, turn_id)
    assert turn
    return turn


async def open_turn(tx: Transaction, session: Session, limits: Limits) -> Turn | None:
    """The one that is running or paused. One whose worker has died is failed here."""
    turn = _turn(await tx.first(_OPEN, of_session=session.id))
    if turn and turn.state == "running" and turn.lease_until <= clock.now():
        await fail(tx, session, turn, INTERRUPTED)
        await refund_if_unanswered(tx, session, turn, limits)
        return None
    return turn


async def is_latest(tx: Transaction, session: Session, turn: Turn) -> bool:
    later = _of(session).where(turns.c.started_at > turn.started_at)
    return not await tx.first(later.with_only_columns(turns.c.id).limit(1))


async def lapsed_sessions(tx: Transaction) -> list[str]:
    lapsed = _IS_RUNNING & (turns.c.lease_until <= clock.now())
    return [row.session_id for row in await tx.all(select(turns.c.session_id).where(lapsed))]


async def renew(tx: Transaction, turn: Turn) -> bool:
    """Whether this worker still holds the turn. It needs no lock."""
    held = {"of_session": turn.session_id, "turn_id": turn.id, "held": turn.lease}
    return bool(await tx.run(_RENEW, until=clock.now() + LEASE, **held))


async def resume(tx: Transaction, turn: Turn) -> Turn:
    await turn.save(tx, "running", started_at=clock.now(), **_new_lease())
    return turn


async def finish(
    tx: Transaction, session: Session, turn: Turn, text: str, is_refusal: bool
) -> Replied:
    """A refused exchange stays out of the history, where it would get later turns refused too."""
    progress = turn.progress
    said = Said(
        text=text, reply_to=turn.reply_to, trigger=progress.trigger, refused=is_refusal or None
    )
    event = await events.append(tx, session, said)
    if not is_refusal:
        await history.record(tx, session, progress.text + " [image]" * len(progress.images), text)
    waiting = await confirmations.pending(tx, session.id)
    answer = Replied(text, event, waiting, progress.usage, progress.views)
    await turn.save(tx, "done", answer=answer.stored())
    return answer


async def fail(tx: Transaction, session: Session, turn: Turn, message: str) -> None:
    failure = Failure(code=StreamCode.AGENT_ERROR, message=message, reply_to=turn.reply_to)
    await events.append(tx, session, failure)
    await turn.save(tx, "failed")


async def refund_if_unanswered(
    tx: Transaction, session: Session, turn: Turn, limits: Limits
) -> None:
    if not turn.progress.steps:
        await limits.refund_turn(tx, session.user_id, turn.started_at)


async def pause(
    tx: Transaction, session: Session, turn: Turn, calls: Sequence[tuple[int, ToolCall]]
) -> None:
    """Each call comes with the place in `steps` that waits for its result."""
    for position, call in calls:
        place = {"session_id": session.id, "turn_id": turn.id, "position": position}
        await tx.run(
            tool_calls.insert().values(id=call.id, name=call.name, args=call.args, **place)
        )
        await events.append(tx, session, call)
    await turn.save(tx, "paused")


async def find_call(tx: Transaction, session: Session, call_id: str) -> Row | None:
    query = tool_calls.select().where(tool_calls.c.session_id == session.id)
    return await tx.first(query.where(tool_calls.c.id == call_id))


async def answer_call(tx: Transaction, turn: Turn, call: Row, result: ToolResult) -> None:
    turn.progress.steps[call.position]["content"] = toolbox.output(result)
    await tx.run(tool_calls.update().where(tool_calls.c.id == call.id).values(is_answered=True))
    await turn.save(tx, "paused")


async def pending_calls(tx: Transaction, session: Session) -> list[ToolCall]:
    query = tool_calls.select().where(_unanswered(session)).order_by(tool_calls.c.position)
    return [ToolCall(id=row.id, name=row.name, args=row.args) for row in await tx.all(query)]


async def abandon(tx: Transaction, session: Session) -> bool:
    """Gives up the paused turn, if there is one."""
    if turn := _turn(await tx.first(_of(session).where(turns.c.state == "paused"))):
        await tx.run(tool_calls.delete().where(_unanswered(session)))
        await turn.save(tx, "abandoned")
    return turn is not None


def _of(session: Session) -> Select[*tuple[Any, ...]]:
    return turns.select().where(turns.c.session_id == session.id)


def _unanswered(session: Session) -> ColumnElement[bool]:
    return (tool_calls.c.session_id == session.id) & ~tool_calls.c.is_answered


def _new_lease() -> dict[str, Any]:
    return {"lease": new_id("lease"), "lease_until": clock.now() + LEASE}


def _turn(row: Row | None) -> Turn | None:
    if row is None:
        return None
    fields = row._asdict()
    return Turn(progress=Progress.model_validate(fields.pop("progress") or {"text": ""}), **fields)
