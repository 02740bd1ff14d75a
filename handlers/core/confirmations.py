"""Sensitive actions wait for approval, and then run once."""

import asyncio
import json
import logging
import time
from dataclasses import dataclass
from typing import Literal

import jsonschema_rs
from sqlalchemy import BindParameter, ColumnElement, bindparam, exists, select

from apivow.runtime import Invalid, read_json
from generated import errors
from generated.scopes import Scope
from handlers.core import activity, clock, events, history, session_rows
from handlers.core.access.tokens import is_revoked
from handlers.core.actions import Action, ActionFailed, Approval, InTransaction
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.documents import Confirmation, Resolution
from handlers.storage.prepared import Prepared
from handlers.storage.tables import confirmations, tokens

log = logging.getLogger(__name__)

_LIFETIME = 15 * clock.MINUTE
_GRACE_SECONDS = 5
_MOST_NESTING = 32
_INTERRUPTED = "The action was interrupted, and may or may not have happened."
_WITHDRAWN = "The request was withdrawn, because the access of the app that made it has ended."
_SETTLED = {
    "approved": "This action is approved, and is under way.",
    "done": "This action was approved, and is done.",
    "failed": "This action was approved, but it failed.",
    "denied": "This action was denied. Nothing was done.",
    "withdrawn": _WITHDRAWN,
}

# Worked out at each use, so that no action can be filed or approved just as its token is revoked.
_HAS_ITS_TOKEN = exists().where(tokens.c.id == confirmations.c.token_id)


def _is_open_at(now: int | BindParameter[int]) -> ColumnElement[bool]:
    return (confirmations.c.state == "pending") & (confirmations.c.deadline > now)


_PENDING = Prepared(
    confirmations.select()
    .where(confirmations.c.session_id == bindparam("session_id"))
    .where(_is_open_at(bindparam("now")), _HAS_ITS_TOKEN)
    .order_by(confirmations.c.id)
)


@dataclass(frozen=True)
class Decision:
    id: str
    is_approval: bool


@dataclass
class Confirmations:
    database: Database
    tasks: Tasks
    actions: list[Action]

    async def pending(self, caller: Caller, session_id: str) -> list[Confirmation]:
        async with self.database.read() as tx:
            await session_rows.find(tx, caller, session_id)
            return await pending(tx, session_id)

    async def resolve(self, caller: Caller, session_id: str, decision: Decision) -> Resolution:
        """A decision made with an app's token."""
        async with self.database.read() as tx:
            await session_rows.find(tx, caller, session_id)
            row = await _undecided_in(tx, session_id, decision.id)
        if decision.is_approval:
            if caller.kind != "platform":
                raise errors.Forbidden(
                    "An app's token cannot approve a first-party user's action.",
                    hint=f"Send the user to /account/approvals/{row.id}.",
                )
            caller.require(self._action(row).scope)
        return await self.decide(session_id, decision)

    async def decide(self, session_id: str, decision: Decision) -> Resolution:
        """A decision that is known to be the user's own."""
        async with self.database.write() as tx:
            session = await session_rows.lock_any(tx, session_id)
            row = await _undecided_in(tx, session_id, decision.id)
            if not decision.is_approval:
                return await _settle(tx, session, row, "denied", "The user denied it.")
            action = self._action(row)
            if isinstance(action.perform, InTransaction):
                return await _perform_within(tx, session, row, action.perform)
            await _claim(tx, action, confirmations.c.id == row.id)
        return await asyncio.shield(self.tasks.spawn(self._perform(row)))

    async def recover(self) -> None:
        """Finishes approved actions whose worker died, and announces those that are withdrawn."""
        await self._announce_withdrawals()
        orphaned = (confirmations.c.state == "approved") & (confirmations.c.deadline < clock.now())
        async with self.database.read() as tx:
            rows = await tx.all(confirmations.select().where(orphaned))
        repeatable = {action.name: action for action in self.actions if action.is_idempotent}
        for row in rows:
            if action := repeatable.get(row.action):
                async with self.database.write() as tx:
                    is_ours = await _claim(tx, action, orphaned & (confirmations.c.id == row.id))
                if is_ours:
                    await self._perform(row)
            else:
                await self._finish(row, "failed", _INTERRUPTED)

    async def _announce_withdrawals(self) -> None:
        withdrawn = confirmations.select().where(_is_open_at(clock.now()), ~_HAS_ITS_TOKEN)
        async with self.database.read() as tx:
            rows = await tx.all(withdrawn)
        for row in rows:
            async with self.database.write() as tx:
                session = await session_rows.lock_any(tx, row.session_id)
                if await tx.first(withdrawn.where(confirmations.c.id == row.id)):
                    await _settle(tx, session, row, "withdrawn", _WITHDRAWN)

    async def _perform(self, row: Row) -> Resolution:
        action = self._action(row)
        assert not isinstance(action.perform, InTransaction)
        started = time.monotonic()
        try:
            async with asyncio.timeout(action.seconds):
                outcome = await action.perform(Approval(row.id, row.user_id, row.args))
        except ActionFailed as error:
            return await self._finish(row, "failed", str(error), started)
        except Exception as error:
            if action.is_idempotent and isinstance(error, errors.Unavailable | TimeoutError):
                raise errors.Unavailable("It is approved, and will run when it can.") from error
            log.exception("The action %s failed.", action.name)
            return await self._finish(row, "failed", _INTERRUPTED, started)
        return await self._finish(row, "done", outcome, started)

    async def _finish(
        self,
        row: Row,
        status: Literal["done", "failed"],
        outcome: str,
        started: float | None = None,
    ) -> Resolution:
        async with self.database.write() as tx:
            session = await session_rows.lock_any(tx, row.session_id)
            is_unsettled = confirmations.select().filter_by(id=row.id, state="approved")
            if self._is_skill(row) and await tx.first(is_unsettled):
                ran = activity.ended(
                    f"skill:{row.action}", "ok" if status == "done" else status, started
                )
                await activity.log_for(tx, session, row.token_id, ran)
            return await _settle(tx, session, row, status, outcome)

    def _is_skill(self, row: Row) -> bool:
        """Only a skill can cease to be offered, as when its server is down after a restart."""
        named = (action for action in self.actions if action.name == row.action)
        return all(action.scope == Scope.SKILLS_EXECUTE for action in named)

    def _action(self, row: Row) -> Action:
        for action in self.actions:
            if action.name == row.action:
                return action
        raise errors.Unavailable("This action is no longer offered.")


async def request(
    tx: Transaction, caller: Caller, session: Session, action: Action, arguments: str
) -> str:
    """Files the model's call for approval, and returns what the model is told."""
    try:
        args = read_json(arguments.encode(), _MOST_NESTING)
        jsonschema_rs.validate({"type": "object"}, args)
        jsonschema_rs.validate(action.parameters, args, offline=True)
        if action.resolve:
            args = await action.resolve(tx, session.user_id, args)
    except (Invalid, jsonschema_rs.ValidationError, ActionFailed) as error:
        return json.dumps({"ok": False, "error": f"Invalid arguments: {error}"[:300]})
    if await is_revoked(tx, caller.client):
        return json.dumps({"ok": False, "error": "The app's access has ended."})
    waiting = await pending(tx, session.id)
    if not any((other.action, other.args) == (action.name, args) for other in waiting):
        row = await tx.one(
            confirmations.insert()
            .values(id=new_id("cfm"), session_id=session.id, user_id=session.user_id, args=args)
            .values(action=action.name, summary=action.summarize(args), token_id=caller.client)
            .values(state="pending", deadline=clock.now() + _LIFETIME)
            .returning(confirmations)
        )
        await events.append(tx, session, _shown(row))
    return json.dumps({"status": "Not done yet. The user has been asked to approve it."})


async def withdraw(tx: Transaction, row: Row, outcome: str) -> None:
    """Settles the action, if it still waits."""
    try:
        session = await session_rows.lock_any(tx, row.session_id)
    except errors.SessionNotFound:  # It has been pruned, and its actions with it.
        return
    if await tx.first(confirmations.select().where(confirmations.c.id == row.id, is_waiting())):
        await _settle(tx, session, row, "denied", outcome)


async def pending(tx: Transaction, session_id: str) -> list[Confirmation]:
    return [_shown(row) for row in await tx.all(_PENDING, session_id=session_id, now=clock.now())]


def is_waiting() -> ColumnElement[bool]:
    return _is_open_at(clock.now()) & _HAS_ITS_TOKEN


async def undecided(tx: Transaction, which: ColumnElement[bool]) -> Row:
    """The action, if it still waits. If not, the error says what became of it."""
    row = await tx.first(select(confirmations, _HAS_ITS_TOKEN.label("has_token")).where(which))
    if row and row.state != "pending":
        raise errors.ConfirmResolved(_SETTLED[row.state])
    if row is None or row.deadline <= clock.now():
        raise errors.ConfirmNotFound
    if not row.has_token:
        raise errors.ConfirmResolved(_WITHDRAWN)
    return row


async def _undecided_in(tx: Transaction, session_id: str, confirmation_id: str) -> Row:
    is_it = confirmations.c.id == confirmation_id
    return await undecided(tx, is_it & (confirmations.c.session_id == session_id))


async def _perform_within(
    tx: Transaction, session: Session, row: Row, effect: InTransaction
) -> Resolution:
    try:
        outcome = await effect.run(tx, Approval(row.id, row.user_id, row.args))
    except ActionFailed as error:
        return await _settle(tx, session, row, "failed", str(error))
    return await _settle(tx, session, row, "done", outcome)


async def _claim(tx: Transaction, action: Action, which: ColumnElement[bool]) -> bool:
    deadline = clock.now() + round((action.seconds + _GRACE_SECONDS) * clock.SECOND)
    claim = confirmations.update().where(which).values(state="approved", deadline=deadline)
    return bool(await tx.run(claim))


async def _settle(
    tx: Transaction,
    session: Session,
    row: Row,
    state: Literal["done", "failed", "denied", "withdrawn"],
    outcome: str,
) -> Resolution:
    status = "denied" if state == "withdrawn" else state
    resolution = Resolution(id=row.id, status=status, outcome=outcome)
    is_unsettled = confirmations.c.state.in_(["pending", "approved"])
    settle = confirmations.update().where(confirmations.c.id == row.id, is_unsettled)
    if await tx.run(settle.values(state=state)):
        await events.append(tx, session, resolution)
        verdict = state.capitalize() if status == "denied" else "Approved"
        await history.record(tx, session, f"[{verdict}] {row.summary}", outcome)
    return resolution


def _shown(row: Row) -> Confirmation:
    return Confirmation(
        id=row.id,
        session=row.session_id,
        action=row.action,
        summary=row.summary,
        args=row.args,
        expires_at=row.deadline,
    )
