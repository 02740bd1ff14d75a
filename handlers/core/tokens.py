"""Bearer tokens. Only their digests are stored."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

from falcon.asgi import Request
from sqlalchemy import ColumnElement, select

from generated import errors
from generated.scopes import DEFAULT_SCOPES
from generated.v1 import models
from handlers.core import audiences, clock, users
from handlers.core.callers import MODALITIES, Caller, Kind
from handlers.core.ids import digest, new_id
from handlers.core.limits import Limits
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import tokens

# Revoking an OAuth token by itself would only make its app fetch another.
_IS_KEY = tokens.c.grant_id.is_(None)


@dataclass
class Tokens:
    database: Database
    limits: Limits

    async def authenticate(self, token: str, request: Request | None = None) -> Caller | None:
        async with self.database.read() as tx:
            row = await tx.first(tokens.select().where(tokens.c.digest == digest(token), _live()))
        if row is None or (row.grant_id and audiences.of_request(request) not in row.audiences):
            return None
        return Caller(
            subject=row.user_id,
            client=row.id,
            kind=row.kind,
            app=row.app,
            scopes=frozenset(row.scopes),
            modalities=frozenset(row.modalities),
            expires_at=row.expires_at,
        )

    async def watch(self, caller: Caller) -> None:
        """Raises as soon as the token is revoked, by any worker, or expires."""
        with self.database.notices.subscribe(caller.client) as notices:
            while True:
                async with self.database.read() as tx:
                    await require_live(tx, caller)
                await notices.wait(((caller.expires_at or inf) - clock.now()) / clock.SECOND)

    async def create_key(self, owner: Caller, asked: models.KeyRequest) -> models.NewKey:
        _require_owner(owner)
        scopes = owner.scopes & DEFAULT_SCOPES if asked.scopes is None else asked.scopes
        owner.require(*scopes)
        owner.require_modalities(*asked.modalities or ())
        async with self.database.write() as tx:
            await self.limits.writes.spend(tx, owner.subject)
            return await mint(
                tx,
                owner.subject,
                "key",
                scopes,
                owner.narrowed(asked.modalities),
                name=asked.name,
                app=asked.app,
                seconds=asked.expires_in_sec,
            )

    async def list_keys(self, owner: Caller) -> list[models.Key]:
        _require_owner(owner)
        query = tokens.select().where(tokens.c.user_id == owner.subject, _live(), _IS_KEY)
        async with self.database.read() as tx:
            return [models.Key(**row._asdict()) for row in await tx.all(query.order_by("id"))]

    async def revoke(self, owner: Caller, key_id: str) -> None:
        _require_owner(owner)
        query = tokens.delete().where(tokens.c.user_id == owner.subject, tokens.c.id == key_id)
        async with self.database.write() as tx:
            if not await tx.run(query.where(_IS_KEY)):
                raise errors.NotFound
            tx.notify(key_id)


async def create_owner(database: Database, user_name: str, scopes: Iterable[str]) -> str:
    async with database.write() as tx:
        user_id = await users.ensure(tx, user_name)
        return (await mint(tx, user_id, "owner", scopes, MODALITIES, name="command line")).token


async def mint(
    tx: Transaction,
    user_id: str,
    kind: Kind,
    scopes: Iterable[str],
    modalities: Iterable[models.Modality],
    *,
    name: str = "",
    app: str | None = None,
    seconds: int | None = None,
) -> models.NewKey:
    token, key_id = f"pchy_{secrets.token_urlsafe(32)}", new_id("key")
    key = models.Key(
        id=key_id,
        name=name,
        app=app or key_id,
        scopes=sorted(set(scopes)),
        modalities=sorted(modalities),
        created_at=clock.now(),
        expires_at=seconds and clock.now() + seconds * clock.SECOND,
    )
    await tx.run(
        tokens.insert().values(digest=digest(token), user_id=user_id, kind=kind, **dict(key))
    )
    return models.NewKey(token=token, key=key)


async def require_live(tx: Transaction, caller: Caller) -> None:
    """For a connection that outlasts its authentication."""
    if not await tx.first(select(tokens.c.id).where(tokens.c.id == caller.client, _live())):
        raise errors.InvalidToken


async def is_revoked(tx: Transaction, token_id: str) -> bool:
    """Work that a token began outlasts its expiry, which is routine, but not its revocation."""
    return not await tx.first(select(tokens.c.id).where(tokens.c.id == token_id))


def _live() -> ColumnElement[bool]:
    return tokens.c.expires_at.is_(None) | (tokens.c.expires_at > clock.now())


def _require_owner(caller: Caller) -> None:
    if caller.kind != "owner":
        raise errors.Forbidden("An app's token cannot manage keys.")
