"""Turns a finished conversation into facts. The work is queued, so an outage only delays it."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from generated import errors
from generated.scopes import Scope
from handlers.core import clock, exposure, history
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.memory import facts, visitor_notes
from handlers.core.metering import quotas
from handlers.core.metering.limits import Limits
from handlers.core.model import Completion, Model
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.documents import Visitor
from handlers.storage.tables import consolidations

_REQUEST = (
    "Read the conversation. List what is worth remembering about the user in later ones: who they "
    "are, what they like and what they plan. Write one short, complete fact on each line, and "
    "nothing else. If there is nothing, write NONE."
)
_PART_CHARACTERS = 8_000
_MOST_EXCHANGES = 2_500
_MOST_FACTS = 30
_LONGEST_FACT = 500
_PATIENCE_SECONDS = 20
_FIRST_RETRY = clock.MINUTE


class Utterance(NamedTuple):
    role: str
    text: str


@dataclass
class Consolidation:
    database: Database
    model: Model
    limits: Limits
    tasks: Tasks

    async def queue_log(
        self, tx: Transaction, caller: Caller, session: Session, *, is_replaced: bool
    ) -> list[str]:
        """Returns the ids of the new jobs. A log that a transcript replaces is only marked read."""
        if not _remembers(caller, session):
            return []
        log = await history.latest(tx, session.id, _MOST_EXCHANGES, session.consolidated_seq)
        await session.update(tx, consolidated_seq=session.last_seq)
        said = ([Utterance("user", row.said), Utterance("assistant", row.replied)] for row in log)
        return [] if is_replaced else await _queue(tx, caller, session, said)

    async def queue_transcript(
        self, tx: Transaction, caller: Caller, session: Session, transcript: Sequence[Utterance]
    ) -> list[str]:
        """It has a budget, since it was not paid for turn by turn as the log was."""
        if not (transcript and _remembers(caller, session)):
            return []
        jobs = await _queue(tx, caller, session, ([said] for said in transcript))
        await self.limits.transcripts.spend(tx, caller.subject, len(jobs))
        return jobs

    async def attend(self, job_ids: Sequence[str]) -> int:
        """Starts the jobs, waits a while, and returns how many facts are stored by then."""
        counts: list[int] = []

        async def work() -> None:
            for job_id in job_ids:
                counts.append(await self._run(job_id))

        with quotas.unreported():
            await asyncio.wait([self.tasks.spawn(work())], timeout=_PATIENCE_SECONDS)
        return sum(counts)

    async def catch_up(self) -> None:
        overdue = consolidations.c.due_at < clock.now() - _PATIENCE_SECONDS * clock.SECOND
        query = select(consolidations.c.id).where(overdue).order_by(consolidations.c.due_at)
        async with self.database.read() as tx:
            rows = await tx.all(query.limit(20))
        for row in rows:
            await self._run(row.id)

    async def _run(self, job_id: str) -> int:
        self.model.require()
        now, this_job = clock.now(), consolidations.c.id == job_id
        # Putting it off by its age both claims it and backs off if this attempt fails.
        retry_at = now + _FIRST_RETRY + (now - consolidations.c.created_at)
        claim = consolidations.update().where(this_job, consolidations.c.due_at <= now)
        async with self.database.write() as tx:
            job = await tx.first(claim.values(due_at=retry_at).returning(consolidations))
        if job is None or not await self._is_affordable(job.user_id):
            return 0
        answer = await self.model.complete(
            [{"role": "system", "content": _REQUEST}, {"role": "user", "content": job.transcript}]
        )
        found = _facts_in(answer)
        async with self.database.write() as tx:
            if not await tx.run(consolidations.delete().where(this_job)):
                return 0
            return await _store(tx, job, found)

    async def _is_affordable(self, user_id: str) -> bool:
        try:
            async with self.database.write() as tx:
                await self.limits.consolidations.spend(tx, user_id)
        except errors.RateLimited:
            return False
        return True


def _remembers(caller: Caller, session: Session) -> bool:
    exposed = exposure.of(caller, session)
    return exposed.has_visitor_notes or Scope.MEMORY_WRITE_APP in exposed.caller.scopes


async def _queue(
    tx: Transaction, caller: Caller, session: Session, groups: Iterable[Sequence[Utterance]]
) -> list[str]:
    """A group stays in one job if it fits."""
    visit, now = session.visit, clock.now()
    lines = (
        "".join(
            f"{role}: {text}\n" for role, text in group if not visit or _is_visitors(role, text)
        )
        for group in groups
    )
    shared = {"user_id": caller.subject, "app": caller.app, "created_at": now, "due_at": now}
    if visit:
        shared |= {"visitor_id": visit.visitor.id, "visitor_name": visit.visitor.name}
    jobs = {new_id("job"): part for part in _parts(lines)}
    for job_id, part in jobs.items():
        await tx.run(consolidations.insert().values(id=job_id, transcript=part, **shared))
    return list(jobs)


async def _store(tx: Transaction, job: Row, found: Sequence[str]) -> int:
    if job.visitor_id is not None:
        visitor = Visitor(id=job.visitor_id, name=job.visitor_name)
        return await visitor_notes.store(tx, job.user_id, job.app, visitor, found)
    stored = [await facts.store(tx, job.user_id, job.app, text, "app") for text in found]
    return sum(fact is not None for fact in stored)


def _is_visitors(role: str, text: str) -> bool:
    """Notes come from these alone: the rest may hold what a later visit's scopes do not expose.

    What the server writes in a user's place, such as the label of a button, opens with a bracket.
    """
    return role == "user" and not text.startswith("[")


def _parts(lines: Iterable[str]) -> Iterator[str]:
    """Pieces that fit a small model, cut between lines where a line is short enough."""
    part = ""
    for line in lines:
        for start in range(0, len(line), _PART_CHARACTERS):
            piece = line[start : start + _PART_CHARACTERS]
            if len(part) + len(piece) > _PART_CHARACTERS:
                yield part
                part = ""
            part += piece
    if part:
        yield part


def _facts_in(answer: Completion) -> list[str]:
    if answer.is_refusal:
        return []
    text = answer.text.rpartition("\n")[0] if answer.is_cut else answer.text
    lines = (re.sub(r"^([-*•]|\d+[.)])\s+", "", line.strip()) for line in text.splitlines())
    stated = (line for line in lines if line.rstrip(".").upper() not in ("", "NONE"))
    kept = dict.fromkeys(fact[:_LONGEST_FACT] for fact in stated if not fact.endswith(":"))
    return list(kept)[:_MOST_FACTS]
