"""Bearer tokens. Only their digests are stored."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, get_args

from apivow.runtime import Principal
from generated import errors
from generated.v1 import models
from handlers.storage.database import Database
from handlers.storage.tables import tokens

MODALITIES: tuple[models.Modality, ...] = get_args(models.Modality)


@dataclass(frozen=True, kw_only=True)
class Caller(Principal):
    kind: str
    modalities: list[models.Modality]


class Tokens:
    def __init__(self, database: Database) -> None:
        self._engine = database.engine

    async def mint(
        self,
        user: str,
        kind: Literal["owner", "key"],
        name: str,
        scopes: Iterable[str],
        modalities: Iterable[models.Modality],
    ) -> models.NewKey:
        token = f"pchy_{secrets.token_urlsafe(32)}"
        key = models.Key(
            id=f"key_{secrets.token_hex(12)}",
            name=name,
            scopes=sorted(scopes),
            modalities=list(modalities),
        )
        row = {"digest": _digest(token), "user": user, "kind": kind, **key.model_dump()}
        async with self._engine.begin() as connection:
            await connection.execute(tokens.insert().values(row))
        return models.NewKey(token=token, key=key)

    async def authenticate(self, token: str, _request: object) -> Caller | None:
        query = tokens.select().where(tokens.c.digest == _digest(token))
        async with self._engine.begin() as connection:
            row = (await connection.execute(query)).first()
        if row is None:
            return None
        return Caller(
            subject=row.user, scopes=set(row.scopes), kind=row.kind, modalities=row.modalities
        )

    async def keys_of(self, user: str) -> list[models.Key]:
        async with self._engine.begin() as connection:
            rows = await connection.execute(tokens.select().where(tokens.c.user == user))
        return [models.Key(**row) for row in rows.mappings()]

    async def revoke(self, user: str, key: str) -> None:
        async with self._engine.begin() as connection:
            query = tokens.delete().where(tokens.c.user == user, tokens.c.id == key)
            if not (await connection.execute(query)).rowcount:
                raise errors.NotFound


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()
