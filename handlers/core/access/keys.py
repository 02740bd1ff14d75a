"""The tokens that a user manages: their own, and those that they make for apps."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select

from generated import errors
from generated.scopes import DEFAULT_SCOPES, Scope
from handlers.core import clock, users
from handlers.core.access import tickets, tokens
from handlers.core.accounts import sign_ins
from handlers.core.accounts.sign_ins import SignedInUser
from handlers.core.callers import Caller, Modality
from handlers.core.ids import digest
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.tables import tokens as table

MOST_KEYS = 1_000
_SHOWN_AGAIN_FOR = clock.MINUTE


@dataclass(frozen=True, kw_only=True)
class KeyRequest:
    """Scopes and modalities that are None are the maker's default ones."""

    name: str = ""
    scopes: Collection[str] | None = None
    modalities: Collection[Modality] | None = None
    app: str | None = None
    seconds: int | None = None
    signing_secret: str | None = None


@dataclass(frozen=True, kw_only=True)
class Key:
    id: str
    name: str
    app: str
    scopes: list[str]
    modalities: list[Modality]
    suffix: str | None
    made_by: str | None
    is_signed: bool
    created_at: int
    expires_at: int | None


@dataclass
class Keys:
    database: Database
    limits: Limits

    async def of(self, owner: Caller) -> list[Key]:
        query = table.select().where(_own(owner), tokens.is_live()).order_by(table.c.id)
        async with self.database.read() as tx:
            return [_key(row) for row in await tx.all(query)]

    async def create(self, owner: Caller, asked: KeyRequest) -> tuple[str, Key]:
        """The token, and its key."""
        _require_owner(owner)
        async with self.database.write() as tx:
            await _hold(tx, owner)
            made = await self._mint(tx, owner, asked, made_by=owner.client)
            return made.token, _key(await tx.one(table.select().where(table.c.id == made.id)))

    async def create_once(self, user: SignedInUser, asked: KeyRequest, form: str) -> str | None:
        """Returns the token. A form that is sent again makes nothing.

        For a minute it gets the same token, since a second click discards the answer to the first.
        After that, or if the key is revoked, it gets None.
        """
        token = tokens.PREFIX + user.derive(form)
        is_new = table.c.created_at > clock.now() - _SHOWN_AGAIN_FOR
        async with self.database.write() as tx:
            await _hold(tx, user)
            if await tickets.claim(tx, [token], "key form", sign_ins.LIFETIME):
                return (await self._mint(tx, user, asked, token=token)).token
            found = await tx.first(table.select().where(table.c.digest == digest(token), is_new))
        return token if found else None

    async def revoke(self, owner: Caller, key_id: str, *, keeps_its_keys: bool = False) -> None:
        """The keys that it made end with it. If they are kept, they pass to the caller."""
        is_it = _own(owner) & (table.c.id == key_id)
        is_made_by_it = _own(owner) & (table.c.made_by == key_id)
        if keeps_its_keys and key_id == owner.client:
            message = "To keep this token's keys, revoke it with the token that takes them over."
            raise errors.Forbidden(message)
        heir = None if isinstance(owner, SignedInUser) else owner.client
        async with self.database.write() as tx:
            await _hold(tx, owner)
            if keeps_its_keys:
                await tx.run(table.update().where(is_made_by_it).values(made_by=heir))
            if not await tokens.revoke(tx, is_it | is_made_by_it):
                raise errors.NotFound

    async def revoke_all(self, owner: Caller) -> None:
        async with self.database.write() as tx:
            await _hold(tx, owner)
            await tokens.revoke(tx, _own(owner))

    async def _mint(
        self,
        tx: Transaction,
        owner: Caller,
        asked: KeyRequest,
        *,
        made_by: str | None = None,
        token: str | None = None,
    ) -> tokens.NewToken:
        scopes = _scopes(owner, asked.scopes)
        owner.require_modalities(*asked.modalities or ())
        [count] = await tx.one(select(func.count()).where(_own(owner), tokens.is_live()))
        if count >= MOST_KEYS:
            raise errors.Forbidden(f"The limit of {MOST_KEYS:,} keys is reached. Revoke one first.")
        await self.limits.writes.spend(tx, owner.subject)
        return await tokens.mint(
            tx,
            owner.subject,
            "key",
            scopes,
            owner.narrowed(asked.modalities),
            name=asked.name,
            app=asked.app,
            seconds=asked.seconds,
            made_by=made_by,
            token=token,
            signing_secret=asked.signing_secret,
        )


def _scopes(owner: Caller, asked: Collection[str] | None) -> Collection[str]:
    """A signed token could otherwise do without its secret, by making a key for its own app."""
    withheld = {Scope.WORLDSTATE_WRITE} if owner.signing_secret else set()
    if asked is None:
        return (owner.scopes & DEFAULT_SCOPES) - withheld
    owner.require(*asked)
    if withheld.intersection(asked):
        raise errors.Forbidden("A signed token cannot give a key worldstate.write.", field="scopes")
    return asked


async def _hold(tx: Transaction, owner: Caller) -> None:
    """Or a key that is made as its maker's access ends would outlive it."""
    if isinstance(owner, SignedInUser):
        await sign_ins.hold(tx, owner)
    else:
        await users.lock(tx, owner.subject)
        await tokens.require_live(tx, owner)


def _require_owner(caller: Caller) -> None:
    if caller.kind != "owner":
        raise errors.Forbidden("An app's token cannot manage keys.")


def _own(owner: Caller) -> ColumnElement[bool]:
    """Not OAuth tokens: revoking one by itself would only make its app fetch another."""
    _require_owner(owner)
    return (table.c.user_id == owner.subject) & table.c.grant_id.is_(None)


def _key(row: Row) -> Key:
    return Key(
        id=row.id,
        name=row.name,
        app=row.app,
        scopes=row.scopes,
        modalities=row.modalities,
        suffix=row.suffix,
        made_by=row.made_by,
        is_signed=bool(row.signing_secret),
        created_at=row.created_at,
        expires_at=row.expires_at,
    )
