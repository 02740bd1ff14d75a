"""What the server needs of a provider that carries calls."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, TypeAlias

import msgspec
from websockets.asyncio.client import ClientConnection

from handlers.core.model import Call

Frame: TypeAlias = dict[str, Any]
Secret: TypeAlias = Annotated[str, msgspec.Meta(min_length=1)]


@dataclass
class Credential:
    token: str = field(repr=False)
    public: dict[str, Any]
    """What `control.call_ready` says of the provider."""
    line: str | None = None
    instructions: str | None = None


class Line(Protocol):
    """The server's own socket into a call."""

    socket: ClientConnection

    async def tell(self, text: str) -> None: ...

    async def answer(self, outputs: dict[str, str]) -> None:
        """Gives tool calls their results, by the provider's ids."""

    async def hear(self, frame: Frame) -> Sequence[Call]:
        """Takes in each of the provider's frames, and returns the tools that it calls."""


class CallProvider(Protocol):
    name: str
    calls_tools: bool
    """Whether its line has to be open while there is nothing to send."""

    def unset(self) -> str:
        """The settings that it lacks."""

    async def mint(self, instructions: str) -> Credential: ...

    def relayed(self, text: str) -> list[Frame]:
        """What a client sends on its data channel to pass the text on."""

    async def attach(self, line: str) -> Line: ...

    async def hang_up(self, line: str) -> None: ...


async def send(socket: ClientConnection, *frames: Frame) -> None:
    for frame in frames:
        await socket.send(json.dumps(frame))


async def received(socket: ClientConnection) -> AsyncIterator[Frame]:
    async for data in socket:
        with suppress(msgspec.DecodeError):
            yield msgspec.json.decode(data, type=Frame)
