from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import sessions as api
from handlers.core.callers import Caller
from handlers.core.sessions import Sessions


@dataclass
class SessionsHandlers(api.SessionsApi[Caller]):
    sessions: Sessions

    @override
    async def open_session(
        self, request: api.OpenSessionRequest, context: Context[Caller]
    ) -> models.HelloAck:
        return await self.sessions.open(context.principal, request.body or models.Hello())

    @override
    async def end_session(
        self, request: api.EndSessionRequest, context: Context[Caller]
    ) -> models.Ended:
        goodbye = request.body or models.Goodbye()
        return await self.sessions.end(context.principal, request.session_id, goodbye)
