"""A browser's sign-in. Its secret is a cookie, and is good for the pages alone."""

import secrets
from dataclasses import dataclass, field

from sqlalchemy import select

from generated import errors
from generated.scopes import DESCRIPTIONS
from handlers.core import clock, users
from handlers.core.accounts import tickets
from handlers.core.callers import Caller
from handlers.core.ids import digest
from handlers.storage import tables
from handlers.storage.database import Database
from handlers.storage.tables import sign_ins

LIFETIME = 14 * clock.DAY
_LINK_LIFETIME = 15 * clock.MINUTE
_RECENT = 10 * clock.MINUTE
_DEAD_LINK = "This sign-in link is used up or has expired. Ask the operator for another."


@dataclass(frozen=True, kw_only=True)
class Visitor(Caller):
    """The user in person. `client` names the sign-in."""

    name: str
    csrf: str = field(repr=False)
    signed_in_at: int

    @property
    def is_recent(self) -> bool:
        return clock.now() < self.signed_in_at + _RECENT

    def require_recent(self) -> None:
        """Or whoever found a signed-in browser could add a passkey, and approve with it."""
        if not self.is_recent:
            raise errors.StepUpRequired("Sign in again to change your passkeys.")


@dataclass
class SignIns:
    database: Database

    async def authenticate(self, secret: str, _request: object = None) -> Visitor | None:
        query = select(sign_ins, tables.users.c.name).join(tables.users)
        is_live = sign_ins.c.created_at > clock.now() - LIFETIME
        async with self.database.read() as tx:
            row = await tx.first(query.where(sign_ins.c.digest == digest(secret), is_live))
        if row is None:
            return None
        return Visitor(
            subject=row.user_id,
            client=f"browser_{row.digest[:16]}",
            kind="owner",
            app="",
            scopes=frozenset(DESCRIPTIONS),
            name=row.name,
            csrf=digest(f"csrf {secret}"),
            signed_in_at=row.created_at,
        )

    async def name_on_link(self, code: str) -> str:
        query = select(tables.users.c.name).join(tables.tickets).where(tickets.good(code, "link"))
        async with self.database.read() as tx:
            if (row := await tx.first(query)) is None:
                raise errors.Forbidden(_DEAD_LINK)
        return str(row.name)

    async def start_by_link(self, code: str) -> str:
        if (ticket := await tickets.spend(self.database, code, "link")) is None:
            raise errors.Forbidden(_DEAD_LINK)
        return await self.start(ticket.user_id)

    async def start(self, user_id: str) -> str:
        """The cookie's value."""
        secret = secrets.token_urlsafe(32)
        insert = sign_ins.insert().values(digest=digest(secret), user_id=user_id)
        async with self.database.write() as tx:
            await tx.run(insert.values(created_at=clock.now()))
        return secret

    async def end(self, secret: str) -> None:
        async with self.database.write() as tx:
            await tx.run(sign_ins.delete().where(sign_ins.c.digest == digest(secret)))


async def create_link_code(database: Database, user_name: str) -> str:
    async with database.write() as tx:
        return await tickets.issue(tx, "link", _LINK_LIFETIME, await users.ensure(tx, user_name))
