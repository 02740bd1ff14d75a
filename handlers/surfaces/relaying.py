"""What the handlers of the model gateway's three surfaces share."""

from dataclasses import dataclass
from typing import ClassVar

from apivow.runtime import Context, Relay
from handlers.core.callers import Caller
from handlers.core.gateway import Call, Gateway, Provider


@dataclass
class Relaying:
    provider: ClassVar[Provider]
    gateway: Gateway

    async def relay(self, context: Context[Caller], path: str, body: bytes = b"") -> Relay:
        sent = context.http_request
        method = "GET" if sent.method == "HEAD" else sent.method
        call = Call(self.provider, method, path, sent.query_string, sent.headers_lower, body)
        answer = await self.gateway.relay(context.principal, call)
        return Relay(answer.status, answer.headers, answer.body)
