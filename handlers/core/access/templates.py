"""Agent templates, through which a platform gives each of its own users a companion."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select

from generated import errors
from generated.scopes import DEFAULT_SCOPES, Scope
from handlers.core import users
from handlers.core.access import tokens
from handlers.core.callers import Caller, Modality
from handlers.core.ids import digest, new_id
from handlers.core.metering.limits import Limits
from handlers.storage import tables
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.tables import agents


@dataclass
class Templates:
    database: Database
    limits: Limits

    async def save(self, name: str, persona: str, scopes: Iterable[str]) -> None:
        """`scopes` are granted to each of its tokens. Taking one away revokes those tokens."""
        granted = set(scopes)
        # A platform's user approves actions inside the platform's own app.
        if Scope.WALLET_SPEND in granted:
            raise errors.Forbidden("A template cannot grant wallet.spend.")
        values = {"persona": persona, "scopes": sorted(granted)}
        async with self.database.write() as tx:
            earlier = await tx.first(agents.select().where(agents.c.name == name).with_for_update())
            insert = tx.insert(agents).values(id=new_id("agent"), name=name, **values)
            await tx.run(insert.on_conflict_do_update(index_elements=["name"], set_=values))
            if earlier and set(earlier.scopes) - granted - DEFAULT_SCOPES:
                await _revoke(tx, tables.users.c.realm == earlier.id)

    async def replace_secret(self, name: str) -> str:
        """The earlier secret's tokens end with it."""
        secret = f"pchy_sk_{secrets.token_urlsafe(32)}"
        update = agents.update().where(agents.c.name == name).values(secret_digest=digest(secret))
        async with self.database.write() as tx:
            if (row := await tx.first(update.returning(agents.c.id))) is None:
                raise errors.NotFound(f"No agent template is called {name!r}.")
            await _revoke(tx, tables.users.c.realm == row.id)
        return secret

    async def authenticate(self, secret: str) -> Caller | None:
        """`client` names the secret, by the start of its digest."""
        async with self.database.read() as tx:
            row = await tx.first(agents.select().where(agents.c.secret_digest == digest(secret)))
        if row is None:
            return None
        client, scopes = row.secret_digest[:16], frozenset(row.scopes)
        return Caller(subject=row.id, client=client, app=row.id, kind="secret", scopes=scopes)

    async def create_token(
        self,
        template: Caller,
        user_name: str,
        *,
        scopes: Iterable[str] | None,
        modalities: Iterable[Modality] | None,
        seconds: int,
    ) -> tokens.NewToken:
        wanted = DEFAULT_SCOPES.intersection(DEFAULT_SCOPES if scopes is None else scopes)
        async with self.database.write() as tx:
            row = await _hold(tx, template)
            await self.limits.platform_tokens.spend(tx, template.app)
            return await tokens.mint(
                tx,
                await users.ensure(tx, user_name, realm=template.app),
                "platform",
                wanted.union(row.scopes),
                template.narrowed(modalities),
                app=template.app,
                seconds=seconds,
            )

    async def revoke_user(self, template: Caller, user_name: str) -> None:
        is_theirs = (tables.users.c.realm == template.app) & (tables.users.c.name == user_name)
        async with self.database.write() as tx:
            await _hold(tx, template)
            await _revoke(tx, is_theirs)


async def persona(tx: Transaction, caller: Caller) -> str:
    if caller.kind != "platform":
        return ""
    return str((await tx.one(select(agents.c.persona).where(agents.c.id == caller.app))).persona)


async def _hold(tx: Transaction, template: Caller) -> Row:
    """The secret may have been replaced since it was shown. It now cannot be until the commit."""
    row = await tx.one(agents.select().filter_by(id=template.app).with_for_update(read=True))
    if not row.secret_digest.startswith(template.client):
        raise errors.InvalidToken
    return row


async def _revoke(tx: Transaction, which_users: ColumnElement[bool]) -> None:
    user_ids = select(tables.users.c.id).where(which_users)
    await tokens.revoke(tx, tables.tokens.c.user_id.in_(user_ids))
