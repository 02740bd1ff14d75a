"""Bearer tokens. Only their digests are stored."""

import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from sqlalchemy import BindParameter, ClauseElement, ColumnElement, bindparam, select

from generated import errors
from handlers.core import clock, users
from handlers.core.access.audiences import Audience
from handlers.core.callers import MODALITIES, Caller, Kind, Modality
from handlers.core.ids import digest, new_id
from handlers.storage.batches import Batches
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.notices import EVERYONE
from handlers.storage.prepared import Prepared, rows
from handlers.storage.tables import tokens

PREFIX = "pchy_"
_SUFFIX_LENGTH = 4
_MOST_NOTICES = 100
_TRUSTED_SECONDS = 1


def _is_live_at(now: int | BindParameter[int]) -> ColumnElement[bool]:
    return tokens.c.expires_at.is_(None) | (tokens.c.expires_at > now)


_IS_LIVE = _is_live_at(bindparam("now"))
_BY_ID = Prepared(select(tokens.c.id).where(tokens.c.id == bindparam("id")))
_LIVE_BY_ID = Prepared(select(tokens.c.id).where(tokens.c.id == bindparam("id"), _IS_LIVE))


@Prepared
def _by_digest(engine: Engine) -> ClauseElement:
    is_named = tokens.c.digest.in_(select(rows(engine, "digests", tokens.c.digest)))
    return tokens.select().where(is_named, _IS_LIVE)


@dataclass(frozen=True)
class NewToken:
    id: str
    token: str
    scopes: list[str]
    modalities: list[Modality]
    expires_at: int | None


class Tokens:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._lookups = Batches(database, self._look_up)

    async def authenticate(self, token: str, audience: Audience = "api") -> Caller | None:
        """`audience` is where it is presented: an OAuth token may be good in only some places."""
        row = await self._lookups.submit(digest(token))
        if row is None or (row.grant_id and audience not in row.audiences):
            return None
        return Caller(
            subject=row.user_id,
            client=row.id,
            kind=row.kind,
            app=row.app,
            scopes=frozenset(row.scopes),
            modalities=frozenset(row.modalities),
            expires_at=row.expires_at,
            signing_secret=row.signing_secret,
        )

    async def confirm(self, caller: Caller) -> None:
        """A request is authenticated before its body is read, which can take hours."""
        if not trusted_for(caller):
            async with self.database.read() as tx:
                await require_live(tx, caller)

    async def watch(self, caller: Caller, delay: float = 0) -> None:
        """Raises as soon as the token is revoked, by any worker, or expires.

        Unless a notice comes, it first looks after `delay` seconds, which spares short work a read.
        """
        with self.database.notices.subscribe(caller.client) as notices:
            while True:
                await notices.wait(delay)
                async with self.database.read() as tx:
                    await require_live(tx, caller)
                delay = ((caller.expires_at or inf) - clock.now()) / clock.SECOND

    async def _look_up(self, digests: Sequence[str]) -> list[Row | None]:
        """Nothing is cached, so a revocation by any worker holds for the very next request."""
        async with self.database.read() as tx:
            found = await tx.all(_by_digest, digests=zip(set(digests)), now=clock.now())
        by_digest = {row.digest: row for row in found}
        return [*map(by_digest.get, digests)]


async def create_owner(
    database: Database, user_name: str, scopes: Iterable[str], signing_secret: str | None = None
) -> str:
    async with database.write() as tx:
        user_id = await users.ensure(tx, user_name)
        made = await mint(
            tx,
            user_id,
            "owner",
            scopes,
            MODALITIES,
            name="command line",
            signing_secret=signing_secret,
        )
        return made.token


async def mint(
    tx: Transaction,
    user_id: str,
    kind: Kind,
    scopes: Iterable[str],
    modalities: Iterable[Modality],
    *,
    name: str = "",
    app: str | None = None,
    seconds: int | None = None,
    made_by: str | None = None,
    token: str | None = None,
    signing_secret: str | None = None,
) -> NewToken:
    now = clock.now()
    made = NewToken(
        id=new_id("key"),
        token=token or PREFIX + secrets.token_urlsafe(32),
        scopes=sorted(set(scopes)),
        modalities=sorted(modalities),
        expires_at=seconds and now + seconds * clock.SECOND,
    )
    await tx.run(
        tokens.insert().values(
            id=made.id,
            digest=digest(made.token),
            suffix=made.token[-_SUFFIX_LENGTH:],
            user_id=user_id,
            app=app or made.id,
            kind=kind,
            name=name,
            scopes=made.scopes,
            modalities=made.modalities,
            made_by=made_by,
            signing_secret=signing_secret,
            created_at=now,
            expires_at=made.expires_at,
        )
    )
    return made


async def revoke(tx: Transaction, which: ColumnElement[bool]) -> int:
    """Returns how many there were. Their streams, sockets and calls end on every worker."""
    revoked = await tx.all(tokens.delete().where(which).returning(tokens.c.id))
    if len(revoked) > _MOST_NOTICES:
        tx.notify(EVERYONE)
    else:
        for row in revoked:
            tx.notify(row.id)
    return len(revoked)


def trusted_for(caller: Caller) -> float:
    """For how many more seconds its authentication needs no second look."""
    return max(caller.authenticated_at + _TRUSTED_SECONDS - time.monotonic(), 0)


async def require_live(tx: Transaction, caller: Caller) -> None:
    """For a connection that outlasts its authentication."""
    if not await tx.first(_LIVE_BY_ID, id=caller.client, now=clock.now()):
        raise errors.InvalidToken


async def is_revoked(tx: Transaction, token_id: str) -> bool:
    """Work that a token began outlasts its expiry, which is routine, but not its revocation."""
    return not await tx.first(_BY_ID, id=token_id)


def is_live() -> ColumnElement[bool]:
    return _is_live_at(clock.now())
