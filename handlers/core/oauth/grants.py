"""A grant is one consent: its code, its line of refresh tokens, and their access tokens.

Its row is locked as it is found, so that no two workers spend the same code or refresh token.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, TokenMixin
from sqlalchemy import ColumnElement
from typing_extensions import override

from handlers.core import clock
from handlers.core.access.audiences import Audience
from handlers.core.access.tokens import mint, revoke
from handlers.core.callers import MODALITIES
from handlers.core.ids import digest, new_id
from handlers.storage.database import Transaction
from handlers.storage.tables import grants, tokens

_CODE_LIFETIME = 5 * clock.MINUTE
_ACCESS_SECONDS = 3600
_REFRESH_LIFETIME = 90 * clock.DAY


@dataclass(frozen=True)
class Grant(AuthorizationCodeMixin, TokenMixin):
    id: str
    user_id: str
    client_id: str
    scopes: list[str]
    audiences: list[Audience]
    redirect_uri: str
    code_digest: str
    code_challenge: str
    is_redeemed: bool
    family_digest: str | None
    refresh_digest: str | None
    expires_at: int
    code_challenge_method = "S256"

    @override
    def get_redirect_uri(self) -> None:
        """Given one, Authlib would demand it of OAuth 2.1 clients, which do not send it."""

    @override
    def get_scope(self) -> str:
        return " ".join(self.scopes)

    @override
    def check_client(self, client: Any) -> bool:
        return bool(client.get_client_id() == self.client_id)


async def create(tx: Transaction, code: str, **columns: Any) -> None:
    insert = grants.insert().values(id=new_id("grant"), code_digest=digest(code), **columns)
    await tx.run(insert.values(expires_at=clock.now() + _CODE_LIFETIME))


async def by_code(tx: Transaction, code: str) -> Grant | None:
    """Redeemed or not."""
    return await _lock(tx, grants.c.code_digest == digest(code))


async def by_refresh_token(tx: Transaction, token: str) -> Grant | None:
    """Spent or not. All of a grant's share a first half, so no spent one needs to be kept."""
    return await _lock(tx, grants.c.family_digest == digest(_family(token)))


async def by_access_token(tx: Transaction, token: str) -> Grant | None:
    row = await tx.first(tokens.select().where(tokens.c.digest == digest(token)))
    return await _lock(tx, grants.c.id == row.grant_id) if row else None


async def issue(
    tx: Transaction,
    grant: Grant,
    scope: str,
    audiences: Iterable[Audience],
    *,
    is_refreshable: bool,
    spent: str | None,
) -> dict[str, Any]:
    """The grant keeps its own scopes and audiences, however narrow this access token is."""
    made = await mint(
        tx,
        grant.user_id,
        "oauth",
        scope.split(),
        MODALITIES,
        app=grant.client_id,
        seconds=_ACCESS_SECONDS,
    )
    bind = tokens.update().where(tokens.c.id == made.id)
    await tx.run(bind.values(grant_id=grant.id, audiences=sorted(audiences)))
    answer = {
        "access_token": made.token,
        "token_type": "Bearer",
        "expires_in": _ACCESS_SECONDS,
        "scope": " ".join(made.scopes),
    }
    renew = grants.update().where(grants.c.id == grant.id).values(is_redeemed=True)
    if not is_refreshable:
        await tx.run(renew.values(expires_at=made.expires_at))
        return answer
    family = _family(spent) if spent else f"pchy_rt_{secrets.token_urlsafe(32)}"
    refresh_token = f"{family}.{secrets.token_urlsafe(32)}"
    renew = renew.values(family_digest=digest(family), refresh_digest=digest(refresh_token))
    await tx.run(renew.values(expires_at=clock.now() + _REFRESH_LIFETIME))
    return answer | {"refresh_token": refresh_token}


async def end(tx: Transaction, grant: Grant) -> None:
    await end_all(tx, grants.c.id == grant.id)


async def end_unredeemed(tx: Transaction, user_id: str) -> None:
    await end_all(tx, (grants.c.user_id == user_id) & ~grants.c.is_redeemed)


async def end_wider(tx: Transaction, user_id: str, client_id: str, scopes: Iterable[str]) -> None:
    """Ends those with any other scope. The rest may be the same app on the user's other devices."""
    allowed = set(scopes)
    rows = await tx.all(grants.select().where(between(user_id, client_id)))
    if wider := [row.id for row in rows if not allowed.issuperset(row.scopes)]:
        await end_all(tx, grants.c.id.in_(wider))


async def end_all(tx: Transaction, which: ColumnElement[bool]) -> None:
    for row in await tx.all(grants.delete().where(which).returning(grants.c.id)):
        await revoke(tx, tokens.c.grant_id == row.id)


async def end_access_token(tx: Transaction, token: str) -> None:
    await revoke(tx, tokens.c.digest == digest(token))


def between(user_id: str, client_id: str) -> ColumnElement[bool]:
    return (grants.c.user_id == user_id) & (grants.c.client_id == client_id)


async def _lock(tx: Transaction, which: ColumnElement[bool]) -> Grant | None:
    query = grants.select().where(which, grants.c.expires_at > clock.now())
    row = await tx.first(query.with_for_update())
    return Grant(**row._asdict()) if row else None


def _family(refresh_token: str) -> str:
    return refresh_token.partition(".")[0]
