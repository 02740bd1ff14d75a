"""A first-party user's decision on a sensitive action. To approve takes a passkey."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from generated import errors
from handlers.core.accounts.passkeys import Json, Passkeys
from handlers.core.accounts.sign_ins import SignedInUser
from handlers.core.confirmations import Confirmations, Decision, is_waiting, undecided
from handlers.core.oauth import clients
from handlers.storage.database import Database, Row
from handlers.storage.documents import Resolution
from handlers.storage.tables import confirmations, tokens


@dataclass
class Approvals:
    database: Database
    confirmations: Confirmations
    passkeys: Passkeys

    async def waiting(self, user: SignedInUser) -> Sequence[Row]:
        query = confirmations.select().where(_own(user), is_waiting())
        async with self.database.read() as tx:
            return await tx.all(query.order_by(confirmations.c.id))

    async def find(self, user: SignedInUser, confirmation_id: str) -> Row:
        async with self.database.read() as tx:
            return await undecided(tx, _own(user) & (confirmations.c.id == confirmation_id))

    async def asker(self, row: Row) -> str:
        """The name of the key that asked, or of the app whose OAuth token did."""
        async with self.database.read() as tx:
            token = await tx.first(tokens.select().where(tokens.c.id == row.token_id))
            if token and token.grant_id and (client := await clients.find(tx, token.app)):
                return client.registration.name
        return (token and token.name) or "An unnamed app"

    async def challenge(self, origin: str, user: SignedInUser, confirmation_id: str) -> Json:
        row = await self.find(user, confirmation_id)
        return await self.passkeys.challenge_step_up(origin, user, f"approve {row.id}")

    async def approve(
        self, origin: str, user: SignedInUser, confirmation_id: str, assertion: Json | None
    ) -> Resolution:
        row = await self.find(user, confirmation_id)
        if assertion is None:
            raise errors.StepUpRequired
        await self.passkeys.step_up(origin, user, f"approve {row.id}", assertion)
        decision = Decision(id=row.id, is_approval=True)
        return await self.confirmations.decide(row.session_id, decision)

    async def deny(self, user: SignedInUser, confirmation_id: str) -> Resolution:
        row = await self.find(user, confirmation_id)
        decision = Decision(id=row.id, is_approval=False)
        return await self.confirmations.decide(row.session_id, decision)


def _own(user: SignedInUser) -> ColumnElement[bool]:
    return confirmations.c.user_id == user.subject
