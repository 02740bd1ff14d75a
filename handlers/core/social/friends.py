"""Friendships. The visitor agrees to one with a proof, and the owner's app then pairs the two."""

from dataclasses import dataclass

from sqlalchemy import func, select

from generated import errors
from handlers.core import clock, session_rows, users
from handlers.core.access import tickets
from handlers.core.callers import Caller
from handlers.core.metering.limits import Limits
from handlers.core.social import inboxes, people
from handlers.core.social.people import Person
from handlers.storage import tables
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import friendships

MOST_FRIENDS = 10_000
_PROOF_LIFETIME = 5 * clock.MINUTE


@dataclass(frozen=True)
class Proof:
    secret: str
    owner: Person
    expires_at: int


@dataclass
class Friends:
    database: Database
    limits: Limits

    async def prove(self, visitor: Caller, owner_id: str) -> Proof:
        if owner_id == visitor.subject:
            message = "This token is the owner's own. A proof is made with the visitor's."
            raise errors.InvalidRequest(message, field="owner")
        async with self.database.write() as tx:
            named = await people.found(tx, people.EVERYONE.where(tables.users.c.id == owner_id))
            if not named:
                raise errors.NotFound("No user has this id.", field="owner")
            await self.limits.writes.spend(tx, visitor.subject)
            expires_at = clock.now() + _PROOF_LIFETIME
            secret = await tickets.issue(tx, _purpose(owner_id), _PROOF_LIFETIME, visitor.subject)
        return Proof(secret, named[0], expires_at)

    async def pair(self, caller: Caller, session_id: str, proof: str) -> Person:
        """A refusal leaves the proof unspent."""
        async with self.database.write() as tx:
            if (await session_rows.find(tx, caller, session_id)).visit is None:
                raise errors.Forbidden("Only a visitor's session can pair. This is the owner's.")
            if (ticket := await tickets.take(tx, proof, _purpose(caller.subject))) is None:
                message = "The proof is unknown, spent, expired or for another owner."
                raise errors.InvalidRequest(message, field="proof")
            await users.lock_all(tx, [caller.subject, ticket.user_id])
            for user_id, friend_id in _both_ways(caller.subject, ticket.user_id):
                await _befriend(tx, user_id, friend_id)
            return await people.get(tx, ticket.user_id)

    async def of(self, caller: Caller, limit: int, offset: int) -> list[Person]:
        order = (friendships.c.created_at.desc(), friendships.c.friend_id)
        query = people.friends_of(caller.subject).order_by(*order)
        async with self.database.read() as tx:
            return await people.found(tx, query.limit(limit).offset(offset))

    async def end(self, caller: Caller, friend_id: str) -> None:
        """Unspent proofs go too, or the other side could undo this."""
        both_ways = _both_ways(caller.subject, friend_id)
        async with self.database.write() as tx:
            for one, other in both_ways:
                await tx.run(
                    tables.tickets.delete().filter_by(user_id=one, purpose=_purpose(other))
                )
            await users.lock_all(tx, [caller.subject, friend_id])
            for one, other in both_ways:
                if not await tx.run(friendships.delete().filter_by(user_id=one, friend_id=other)):
                    raise errors.NotFound
            await inboxes.withdraw_between(tx, caller.subject, friend_id)


async def _befriend(tx: Transaction, user_id: str, friend_id: str) -> None:
    row = {"user_id": user_id, "friend_id": friend_id, "created_at": clock.now()}
    await tx.run(tx.insert(friendships).values(row).on_conflict_do_nothing())
    [count] = await tx.one(select(func.count()).where(friendships.c.user_id == user_id))
    if count > MOST_FRIENDS:
        raise errors.Forbidden(f"One of the two has reached the limit of {MOST_FRIENDS:,} friends.")


def _both_ways(one: str, other: str) -> list[tuple[str, str]]:
    return [(one, other), (other, one)]


def _purpose(owner_id: str) -> str:
    return f"pairing with {owner_id}"
