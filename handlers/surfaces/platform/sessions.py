from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.platform import models
from generated.platform.api import sessions as api
from handlers.core.callers import Caller
from handlers.core.templates import Templates


@dataclass
class SessionsHandlers(api.SessionsApi[Caller]):
    templates: Templates

    @override
    async def create_session_token(
        self, request: api.CreateSessionTokenRequest, context: Context[Caller]
    ) -> models.SessionToken:
        made = await self.templates.create_token(context.principal, request.body)
        return models.SessionToken(
            token=made.token,
            scopes=made.key.scopes,
            modalities=made.key.modalities,
            expires_at=made.key.expires_at,
        )
