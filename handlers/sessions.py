import secrets
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import sessions as api
from handlers.core.tokens import Caller
from handlers.storage.database import Database
from handlers.storage.tables import sessions


@dataclass
class SessionsHandlers(api.SessionsApi[Caller]):
    database: Database

    @override
    async def open_session(
        self, request: api.OpenSessionRequest, context: Context[Caller]
    ) -> models.HelloAck:
        caller, session = context.principal, f"sess_{secrets.token_hex(12)}"
        asked = (request.body and request.body.modalities) or caller.modalities
        async with self.database.engine.begin() as connection:
            await connection.execute(sessions.insert().values(id=session, user=caller.subject))
        return models.HelloAck(
            session=session,
            granted_scopes=sorted(caller.scopes),
            modalities=[each for each in caller.modalities if each in asked],
            resume_cursor=0,
        )
