"""Calls on OpenAI Realtime."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from websockets.asyncio.client import ClientConnection

from handlers.config import Config
from handlers.core.http_clients import LazyClient
from handlers.core.model import Call
from handlers.core.turns.toolbox import Toolbox
from handlers.core.voice.call_provider import Credential, Frame, Secret, send
from handlers.core.voice.endpoints import Endpoint, bearer

# Until it expires, a secret can open any number of calls.
_SECRET_SECONDS = 60
_RESPOND = {"type": "response.create"}


@dataclass
class _Minted:
    value: Secret


class Realtime:
    name = "openai-realtime"
    calls_tools = True

    def __init__(self, config: Config, client: LazyClient) -> None:
        self._config = config
        headers, seconds = bearer(config.realtime_key), config.call_timeout
        self._endpoint = Endpoint("OpenAI Realtime", config.realtime_url, headers, seconds, client)

    def unset(self) -> str:
        return self._config.unset("realtime_url", "realtime_key", "realtime_model")

    async def mint(self, instructions: str) -> Credential:
        expiry = {"anchor": "created_at", "seconds": _SECRET_SECONDS}
        body = {"expires_after": expiry, "session": self._session(instructions)}
        answer, _ = await self._endpoint.request("POST", "/realtime/client_secrets", json=body)
        secret = self._endpoint.parse(answer, _Minted).value
        return Credential(secret, {"model": self._config.realtime_model})

    async def connect(self, offer: str, instructions: str, toolbox: Toolbox) -> tuple[str, str]:
        """The SDP answer, and the call's id.

        The server's key can join any call, and nothing shows whose an id is. So an id is taken
        only from the provider, in this exchange, and never from a client.
        """
        tools = [{"type": "function", **tool["function"]} for tool in toolbox.offered]
        session = json.dumps(self._session(instructions) | {"tools": tools})
        parts = {
            "sdp": (None, offer, "application/sdp"),
            "session": (None, session, "application/json"),
        }
        answer, headers = await self._endpoint.request("POST", "/realtime/calls", files=parts)
        with self._endpoint.failures():
            if not (line := urlsplit(headers.get("Location", "")).path.rpartition("/")[2]):
                raise ValueError
            return answer.decode(), unquote(line)

    def relayed(self, text: str) -> list[Frame]:
        return [_context(text), _RESPOND]

    async def attach(self, line: str) -> "_Sideband":
        return _Sideband(await self._endpoint.attach("/realtime", call_id=line))

    async def hang_up(self, line: str) -> None:
        path = f"/realtime/calls/{quote(line, safe='')}/hangup"
        await self._endpoint.request("POST", path)

    def _session(self, instructions: str) -> Frame:
        config = self._config
        session: Frame = {"type": "realtime", "model": config.realtime_model}
        if config.realtime_voice:
            session["audio"] = {"output": {"voice": config.realtime_voice}}
        return session | {"instructions": instructions}


@dataclass
class _Sideband:
    """A call has one response at a time, so one that is wanted waits for the one under way."""

    socket: ClientConnection
    _is_responding: bool = False
    _owes_response: bool = False

    async def tell(self, text: str) -> None:
        await self._add(_context(text))

    async def answer(self, outputs: dict[str, str]) -> None:
        kind = {"type": "function_call_output"}
        await self._add(*(_item(**kind, call_id=key, output=text) for key, text in outputs.items()))

    async def hear(self, frame: Frame) -> Sequence[Call]:
        called: list[Call] = []
        match frame:
            case {"type": "response.created"}:
                self._is_responding = True
            case {"type": "error", "error": {"code": "conversation_already_has_active_response"}}:
                self._is_responding = self._owes_response = True
            case {"type": "error"}:
                self._is_responding = False
            case {"type": "response.done"}:
                self._is_responding = False
                called = _called(frame)
        await self._respond()
        return called

    async def _add(self, *items: Frame) -> None:
        await send(self.socket, *items)
        self._owes_response = True
        await self._respond()

    async def _respond(self) -> None:
        if self._owes_response and not self._is_responding:
            self._owes_response, self._is_responding = False, True
            await send(self.socket, _RESPOND)


def _called(done: Frame) -> list[Call]:
    """A response that was cut short may hold half a call."""
    calls = []
    match done:
        case {"response": {"status": "completed", "output": list(output)}}:
            for item in output:
                match item:
                    case {"call_id": str(key), "name": str(name), "arguments": str(args)}:
                        calls.append(Call(key, name, args))
    return calls


def _context(text: str) -> Frame:
    return _item(type="message", role="system", content=[{"type": "input_text", "text": text}])


def _item(**item: object) -> Frame:
    return {"type": "conversation.item.create", "item": item}
