"""Takes in world events: once each, and with a message of the companion's own for a trigger.

A game reports on every frame, so requests that come together share their statements and a commit.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

from sqlalchemy import ClauseElement

from generated import errors
from handlers.core import clock, session_rows
from handlers.core.callers import Caller
from handlers.core.ids import digest
from handlers.core.metering import quotas
from handlers.core.metering.limits import Limits
from handlers.core.metering.quotas import Quota
from handlers.core.session_rows import Session
from handlers.core.turns.admission import Turns
from handlers.core.voice import call_records
from handlers.core.world import signatures, world_state
from handlers.core.world.world_state import WorldEvent
from handlers.storage.batches import Batches
from handlers.storage.database import Database, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows
from handlers.storage.tables import replays

REPLAY_WINDOW = clock.HOUR
_GATHERING_SECONDS = 0.004


@dataclass(eq=False)
class _Report:
    """One request's events."""

    caller: Caller
    session_id: str
    events: Sequence[WorldEvent]
    ticket: str | None


class _Stored(NamedTuple):
    session: Session
    quota: Quota
    replays: int
    unspoken: Sequence[WorldEvent]
    """The new events, but for those that went into a call."""


_Outcome: TypeAlias = _Stored | Quota | None
"""Or the quota that refused it, or None if its session was not found."""


class World:
    def __init__(self, database: Database, limits: Limits, turns: Turns) -> None:
        self._database = database
        self._limits = limits
        self._turns = turns
        store = partial(self._store, waits=False)
        self._batches = Batches(database, store, _GATHERING_SECONDS)

    async def ingest(
        self,
        caller: Caller,
        session_id: str,
        events: Sequence[WorldEvent],
        ticket: str | None = None,
    ) -> int:
        """Returns how many of the events were replays. `ticket` is from `signatures.verified`."""
        if caller.signing_secret and not ticket:
            raise errors.Forbidden("A signed key can send world state only to /context, signed.")
        report = _Report(caller, session_id, events, ticket)
        outcome = await self._batches.submit(report)
        if outcome is None:
            # Or else it is locked. A batch waits for no session, or one could hold up all others.
            [outcome] = await self._store([report], waits=True)
        if outcome is None:
            async with self._database.read() as tx:
                await session_rows.find(tx, caller, session_id)  # It raises the exact cause.
            raise errors.SessionNotFound
        if isinstance(outcome, Quota):
            raise self._limits.world_events.refusal(outcome)
        quotas.note(outcome.quota)
        session = outcome.session
        if event := world_state.trigger(outcome.unspoken, session.declared.context_kinds or ()):
            with quotas.unreported():
                await self._turns.react(caller, session, event)
        return outcome.replays

    async def _store(self, reports: Sequence[_Report], *, waits: bool) -> list[_Outcome]:
        """A report is refused before anything of it is written, so the others can still commit."""
        outcomes: dict[_Report, _Outcome] = {}
        async with self._database.write() as tx:
            wanted = [(report.caller, report.session_id) for report in reports]
            sessions = await session_rows.lock_many(tx, wanted, waits=waits)
            found = {r: session for r, session in zip(reports, sessions, strict=True) if session}
            amounts = [(report.caller.subject, len(report.events)) for report in found]
            spent = await self._limits.world_events.spend_each(tx, amounts)
            left = dict(zip(found, spent, strict=True))
            outcomes |= {report: quota for report, quota in left.items() if quota.has_refused}
            admitted = [report for report in found if report not in outcomes]
            for report in await _replayed(tx, admitted):
                admitted.remove(report)
                outcomes[report] = _Stored(found[report], left[report], len(report.events), ())
            by_session = defaultdict[Session, list[WorldEvent]](list)
            for report, news in zip(admitted, await _unseen(tx, admitted), strict=True):
                session = found[report]
                by_session[session] += news
                unspoken = await call_records.divert(tx, session, news)
                repeated = len(report.events) - len(news)
                outcomes[report] = _Stored(session, left[report], repeated, unspoken)
            for session, news in by_session.items():
                session.world = world_state.merged(session.world, news, clock.now())
            await session_rows.save_worlds(tx, by_session)
        return [*map(outcomes.get, reports)]


async def _replayed(tx: Transaction, reports: Sequence[_Report]) -> list[_Report]:
    """The signed requests that came before. An empty one is free of limits, so it is not kept."""
    signed = [(report.ticket, report) for report in reports if report.ticket and report.events]
    first = dict(reversed(signed))
    new = await signatures.claim(tx, first)
    return [report for ticket, report in signed if ticket not in new or report is not first[ticket]]


@Prepared
def _claim(engine: Engine) -> ClauseElement:
    """Returns the keys that were not seen within the window."""
    key, insert = replays.primary_key.columns, inserting_rows(engine, replays, "sent")
    now = insert.excluded.seen_at
    claim = insert.on_conflict_do_update(
        index_elements=key, set_={"seen_at": now}, where=replays.c.seen_at <= now - REPLAY_WINDOW
    )
    return claim.returning(*key)


async def _unseen(tx: Transaction, reports: Sequence[_Report]) -> list[list[WorldEvent]]:
    """Each report's events, less its replays."""
    keys = [[_key(report.session_id, event) for event in report.events] for report in reports]
    now = clock.now()
    sent = {(*key, now) for of_report in keys for key in of_report if key}
    unseen = {*map(tuple, await tx.all(_claim, sent=sent))} if sent else set()

    def is_new(key: tuple[str, str] | None) -> bool:
        is_first = key is None or key in unseen
        unseen.discard(key)
        return is_first

    return [
        [event for event, key in zip(report.events, of_report, strict=True) if is_new(key)]
        for report, of_report in zip(reports, keys, strict=True)
    ]


def _key(session_id: str, event: WorldEvent) -> tuple[str, str] | None:
    return (session_id, digest(json.dumps([event.source, event.id]))) if event.id else None
