from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import sessions as api
from handlers.core.callers import Caller
from handlers.core.memory.consolidation import Utterance
from handlers.core.sessions import Sessions
from handlers.mapping import sessions as mapping


@dataclass
class SessionsHandlers(api.SessionsApi[Caller]):
    sessions: Sessions

    @override
    async def open_session(
        self, request: api.OpenSessionRequest, context: Context[Caller]
    ) -> models.HelloAck:
        caller, body = context.principal, request.body or models.Hello()
        hello, tools = mapping.hello(body), mapping.tools(body.tools)
        opened = await self.sessions.open(caller, body.session, hello, tools, mapping.visitor(body))
        return mapping.hello_ack(caller, opened)

    @override
    async def end_session(
        self, request: api.EndSessionRequest, context: Context[Caller]
    ) -> models.Ended:
        goodbye = request.body or models.Goodbye()
        transcript = [Utterance(said.role, said.text) for said in goodbye.transcript or ()]
        ended = await self.sessions.end(
            context.principal, request.session_id, goodbye.call_gen, transcript
        )
        return models.Ended(abandoned=ended.has_abandoned, remembered=ended.remembered)
