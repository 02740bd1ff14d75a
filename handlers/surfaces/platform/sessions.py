from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.platform import models
from generated.platform.api import sessions as api
from handlers.core.access.templates import Templates
from handlers.core.callers import Caller


@dataclass
class SessionsHandlers(api.SessionsApi[Caller]):
    templates: Templates

    @override
    async def create_session_token(
        self, request: api.CreateSessionTokenRequest, context: Context[Caller]
    ) -> models.SessionToken:
        asked = request.body
        made = await self.templates.create_token(
            context.principal,
            asked.user,
            scopes=asked.scopes,
            modalities=asked.modalities,
            seconds=asked.expires_in_sec,
        )
        context.http_response.cache_control = ["no-store"]
        return models.SessionToken(
            token=made.token,
            scopes=made.scopes,
            modalities=made.modalities,
            expires_at=made.expires_at,
        )

    @override
    async def revoke_session_tokens(
        self, request: api.RevokeSessionTokensRequest, context: Context[Caller]
    ) -> models.Done:
        await self.templates.revoke_user(context.principal, request.body.user)
        return models.Done()
