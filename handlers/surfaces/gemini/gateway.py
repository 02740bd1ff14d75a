from typing_extensions import override

from apivow.runtime import Context, Relay
from generated.gemini.api import gateway as api
from handlers.core.callers import Caller
from handlers.core.gateway import GEMINI
from handlers.surfaces.relaying import Relaying


class GeminiHandlers(Relaying, api.GatewayApi[Caller]):
    provider = GEMINI

    @override
    async def generate_content(
        self, request: api.GenerateContentRequest, context: Context[Caller]
    ) -> Relay:
        return await self._call(context, f"{request.model}:generateContent", request.body)

    @override
    async def stream_generate_content(
        self, request: api.StreamGenerateContentRequest, context: Context[Caller]
    ) -> Relay:
        return await self._call(context, f"{request.model}:streamGenerateContent", request.body)

    async def _call(self, context: Context[Caller], method: str, body: bytes) -> Relay:
        """The upstream is asked in the version that the caller chose."""
        version = "v1" if context.http_request.path.startswith("/gemini/v1/") else "v1beta"
        return await self.relay(context, f"/{version}/models/{method}", body)
