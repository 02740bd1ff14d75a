"""Calls to an ElevenLabs agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from websockets.asyncio.client import ClientConnection

from handlers.config import Config
from handlers.core.http_clients import LazyClient
from handlers.core.model import Call
from handlers.core.voice.call_provider import Credential, Frame, Secret, send
from handlers.core.voice.endpoints import Endpoint


@dataclass
class _Minted:
    token: Secret
    conversation_id: str | None = None


class ElevenLabs:
    name = "elevenlabs-convai"
    calls_tools = False

    def __init__(self, config: Config, client: LazyClient) -> None:
        self._config = config
        key = config.elevenlabs_key
        headers = {"xi-api-key": key.get_secret_value()} if key else {}
        self._endpoint = Endpoint(
            "ElevenLabs", config.elevenlabs_url, headers, config.call_timeout, client
        )

    def unset(self) -> str:
        return self._config.unset("elevenlabs_url", "elevenlabs_key", "elevenlabs_agent")

    async def mint(self, instructions: str) -> Credential:
        agent = {"agent_id": self._config.elevenlabs_agent}
        answer, _ = await self._endpoint.request(
            "GET", "/v1/convai/conversation/token", params=agent
        )
        minted = self._endpoint.parse(answer, _Minted)
        line = minted.conversation_id if self._config.elevenlabs_monitor else None
        return Credential(minted.token, agent, line, instructions)

    def relayed(self, text: str) -> list[Frame]:
        return [{"type": "contextual_update", "text": text}]

    async def attach(self, line: str) -> "_Monitor":
        path = f"/v1/convai/conversations/{quote(line, safe='')}/monitor"
        return _Monitor(await self._endpoint.attach(path))

    async def hang_up(self, line: str) -> None:
        async with (await self.attach(line)).socket as socket:
            with self._endpoint.failures():
                await send(socket, {"command_type": "end_call"})


@dataclass
class _Monitor:
    """An agent's tool calls go to the client's own channel, so this line only tells."""

    socket: ClientConnection

    async def tell(self, text: str) -> None:
        parameters = {"contextual_update": text}
        await send(self.socket, {"command_type": "contextual_update", "parameters": parameters})

    async def answer(self, outputs: dict[str, str]) -> None:
        pass

    async def hear(self, frame: Frame) -> Sequence[Call]:
        return ()
