"""Agent templates, through which a platform gives each of its own users a companion."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from generated import errors
from generated.platform.models import SessionTokenRequest
from generated.scopes import DEFAULT_SCOPES, Scope
from generated.v1 import models
from handlers.core import tokens, users
from handlers.core.callers import Caller
from handlers.core.ids import digest, new_id
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import agents


@dataclass
class Templates:
    database: Database

    async def save(self, name: str, persona: str, scopes: Iterable[str]) -> None:
        """`scopes` are granted to each of its tokens, beside the default ones."""
        values = {"persona": persona, "scopes": sorted(set(scopes))}
        # A platform's user approves actions inside the platform's own app.
        if Scope.WALLET_SPEND in values["scopes"]:
            raise errors.Forbidden("A template cannot grant wallet.spend.")
        async with self.database.write() as tx:
            insert = tx.insert(agents).values(id=new_id("agent"), name=name, **values)
            await tx.run(insert.on_conflict_do_update(index_elements=["name"], set_=values))

    async def replace_secret(self, name: str) -> str:
        secret = f"pchy_sk_{secrets.token_urlsafe(32)}"
        update = agents.update().where(agents.c.name == name).values(secret_digest=digest(secret))
        async with self.database.write() as tx:
            if not await tx.run(update):
                raise errors.NotFound(f"No agent template is called {name!r}.")
        return secret

    async def authenticate(self, secret: str, _request: object = None) -> Caller | None:
        async with self.database.read() as tx:
            row = await tx.first(agents.select().where(agents.c.secret_digest == digest(secret)))
        if row is None:
            return None
        scopes = frozenset(row.scopes)
        return Caller(subject=row.id, client=row.id, app=row.id, kind="secret", scopes=scopes)

    async def create_token(self, template: Caller, asked: SessionTokenRequest) -> models.NewKey:
        wanted = DEFAULT_SCOPES if asked.scopes is None else asked.scopes
        async with self.database.write() as tx:
            return await tokens.mint(
                tx,
                await users.ensure(tx, asked.user, realm=template.app),
                "platform",
                DEFAULT_SCOPES.intersection(wanted) | template.scopes,
                template.narrowed(asked.modalities),
                app=template.app,
                seconds=asked.expires_in_sec,
            )


async def persona(tx: Transaction, caller: Caller) -> str:
    if caller.kind != "platform":
        return ""
    return str((await tx.one(select(agents.c.persona).where(agents.c.id == caller.app))).persona)
