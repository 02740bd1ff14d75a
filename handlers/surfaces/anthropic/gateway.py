from typing_extensions import override

from apivow.runtime import Context, Relay
from generated.anthropic.api import gateway as api
from handlers.core.callers import Caller
from handlers.core.gateway import ANTHROPIC
from handlers.surfaces.relaying import Relaying


class AnthropicHandlers(Relaying, api.GatewayApi[Caller]):
    provider = ANTHROPIC

    @override
    async def create_message(
        self, request: api.CreateMessageRequest, context: Context[Caller]
    ) -> Relay:
        return await self.relay(context, "/v1/messages", request.body)
