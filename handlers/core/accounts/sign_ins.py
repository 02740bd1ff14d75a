"""A browser's sign-in. Its secret is a cookie, and is good for the pages alone."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, select

from generated import errors
from generated.scopes import DESCRIPTIONS
from handlers.core import clock, users
from handlers.core.access import tickets
from handlers.core.callers import Caller
from handlers.core.ids import digest
from handlers.core.oauth import grants
from handlers.storage import tables
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import sign_ins

LIFETIME = 14 * clock.DAY
_LINK_LIFETIME = 15 * clock.MINUTE
_RECENT = 10 * clock.MINUTE
_DEAD_LINK = (
    "This sign-in link is mistyped, used up or expired. Check it, or ask the operator for another."
)


@dataclass(frozen=True)
class Browser:
    description: str
    is_secure: bool
    """Whether its cookie has the `__Host-` prefix. The secret is good under that one name."""


@dataclass(frozen=True)
class SignIn:
    id: str
    browser: str
    created_at: int


@dataclass(frozen=True, kw_only=True)
class SignedInUser(Caller):
    """The user in person. `client` is the sign-in's id."""

    name: str
    secret: str = field(repr=False)
    signed_in_at: int

    @property
    def csrf(self) -> str:
        return digest(f"csrf {self.secret}")

    @property
    def is_recent(self) -> bool:
        return clock.now() < self.signed_in_at + _RECENT

    def require_recent(self) -> None:
        """Or whoever found a signed-in browser could add a passkey, and approve with it."""
        if not self.is_recent:
            raise errors.StepUpRequired("Sign in again to change your passkeys.")

    def derive(self, text: str) -> str:
        """A secret that this browser alone can get again, since the database lacks its cookie."""
        return _derive(self.secret, text)


@dataclass
class SignIns:
    database: Database

    async def authenticate(self, secret: str, *, is_secure: bool = False) -> SignedInUser | None:
        query = select(sign_ins, tables.users.c.name).join(tables.users)
        is_it = (sign_ins.c.digest == digest(secret)) & (sign_ins.c.is_secure == is_secure)
        async with self.database.read() as tx:
            row = await tx.first(query.where(is_it, _is_younger_than(LIFETIME)))
        if row is None:
            return None
        return SignedInUser(
            subject=row.user_id,
            client=row.digest,
            kind="owner",
            app="",
            scopes=frozenset(DESCRIPTIONS),
            name=row.name,
            secret=secret,
            signed_in_at=row.created_at,
        )

    async def of(self, user: SignedInUser) -> list[SignIn]:
        query = sign_ins.select().where(_own(user), _is_younger_than(LIFETIME))
        async with self.database.read() as tx:
            rows = await tx.all(query.order_by(sign_ins.c.created_at.desc()))
        return [SignIn(row.digest, row.browser, row.created_at) for row in rows]

    async def name_on_link(self, code: str) -> str:
        query = select(tables.users.c.name).join(tables.tickets).where(tickets.good(code, "link"))
        async with self.database.read() as tx:
            if (row := await tx.first(query)) is None:
                raise errors.Forbidden(_DEAD_LINK)
        return str(row.name)

    async def start_by_link(self, code: str, browser: Browser, nonce: str | None = None) -> str:
        """Returns the cookie's value. A link recovers an account, so all other sign-ins end.

        A second click discards the answer to the first, cookie and all. So a repeat with the
        page's own `nonce` gets that cookie again, which the link alone never does.
        """
        secret = _derive(code, nonce or secrets.token_urlsafe(32))
        repeated = sign_ins.select().where(sign_ins.c.digest == digest(secret))
        async with self.database.write() as tx:
            if ticket := await tickets.take(tx, code, "link"):
                await users.lock(tx, ticket.user_id)
                await tx.run(sign_ins.delete().where(sign_ins.c.user_id == ticket.user_id))
                await grants.end_unredeemed(tx, ticket.user_id)
                await _insert(tx, secret, ticket.user_id, browser)
            elif not await tx.first(repeated.where(_is_younger_than(_LINK_LIFETIME))):
                raise errors.Forbidden(_DEAD_LINK)
        return secret

    async def start(self, user_id: str, browser: Browser) -> str:
        """Returns the cookie's value."""
        secret = secrets.token_urlsafe(32)
        async with self.database.write() as tx:
            await _insert(tx, secret, user_id, browser)
        return secret

    async def end(self, secret: str) -> None:
        async with self.database.write() as tx:
            await tx.run(sign_ins.delete().where(sign_ins.c.digest == digest(secret)))

    async def end_other(self, user: SignedInUser, sign_in_id: str) -> None:
        await self._end(user, _others(user) & (sign_ins.c.digest == sign_in_id))

    async def end_others(self, user: SignedInUser) -> None:
        await self._end(user, _others(user))

    async def _end(self, user: SignedInUser, which: ColumnElement[bool]) -> None:
        async with self.database.write() as tx:
            await hold(tx, user)
            await tx.run(sign_ins.delete().where(which))


async def hold(tx: Transaction, user: SignedInUser) -> None:
    """Locks the user, and refuses a request whose sign-in has ended since it began."""
    await users.lock(tx, user.subject)
    if not await tx.first(sign_ins.select().where(sign_ins.c.digest == user.client)):
        raise errors.InvalidToken


async def create_link_code(database: Database, user_name: str) -> str:
    async with database.write() as tx:
        return await tickets.issue(tx, "link", _LINK_LIFETIME, await users.ensure(tx, user_name))


async def _insert(tx: Transaction, secret: str, user_id: str, browser: Browser) -> None:
    await tx.run(
        sign_ins.insert().values(
            digest=digest(secret),
            user_id=user_id,
            browser=browser.description,
            is_secure=browser.is_secure,
            created_at=clock.now(),
        )
    )


def _derive(secret: str, text: str) -> str:
    signature = hmac.digest(secret.encode(), text.encode(), "sha256")
    return urlsafe_b64encode(signature).decode().rstrip("=")


def _is_younger_than(age: int) -> ColumnElement[bool]:
    return sign_ins.c.created_at > clock.now() - age


def _own(user: SignedInUser) -> ColumnElement[bool]:
    return sign_ins.c.user_id == user.subject


def _others(user: SignedInUser) -> ColumnElement[bool]:
    return _own(user) & (sign_ins.c.digest != user.client)
