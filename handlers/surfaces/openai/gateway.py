from typing_extensions import override

from apivow.runtime import Context, Relay
from generated.openai.api import gateway as api
from handlers.core.callers import Caller
from handlers.core.gateway import OPENAI
from handlers.surfaces.relaying import Relaying


class OpenAiHandlers(Relaying, api.GatewayApi[Caller]):
    provider = OPENAI

    @override
    async def create_chat_completion(
        self, request: api.CreateChatCompletionRequest, context: Context[Caller]
    ) -> Relay:
        return await self.relay(context, "/chat/completions", request.body)

    @override
    async def list_models(self, request: api.ListModelsRequest, context: Context[Caller]) -> Relay:
        return await self.relay(context, "/models")
