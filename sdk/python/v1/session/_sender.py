"""Sends a request through the generated client."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from .. import ApiError, AsyncClient, AsyncStream, Event, models
from .._core import Options
from ..codes import HttpCode, SdkCode
from ._callbacks import Callbacks
from ._delivery import Delta, Message
from ._errors import failure_of
from ._replies import Replies
from ._state import Request


@dataclass
class Sender:
    client: AsyncClient
    callbacks: Callbacks
    replies: Replies[Message]
    signing: Options
    _starting: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Turns start in the order that they were asked for."""

    async def send(self, session: str, request: Request, *, stream: bool) -> Any:
        """The result of the client's method, or the last frame of its stream."""
        arguments, turns = request.arguments, self.client.turns
        if request.kind == "report":
            return await self._report(session, arguments)
        if request.kind == "answer":
            with self.replies.requesting(None):
                return await turns.send_tool_result(session, **arguments)
        with self.replies.requesting(id := arguments["id"]):
            answer = await self._start(session, request, stream)
            if stream:
                answer = await self._read(answer, id)
            if answer.kind == "paused":
                self.replies.note_pause(id)
            return answer

    async def _start(self, session: str, request: Request, stream: bool) -> Any:
        turns = self.client.turns
        start: Any = turns.send if request.kind == "say" else turns.send_ui_action
        try:
            async with self._starting:
                return await start(session, **request.arguments, stream=stream)
        except ApiError as error:
            # A refusal keeps the server's code, whether or not the app has asked for deltas.
            if error.code == SdkCode.STREAM_UNAUTHORIZED and isinstance(error.body, dict):
                error.code = error.body.get("code", error.code)
            raise

    async def _report(self, session: str, arguments: dict[str, Any]) -> models.Accepted:
        try:
            return await self.client.world.send(session, **arguments, **self.signing)
        except ApiError as error:
            if error.code == HttpCode.INVALID_SIGNATURE and not self.signing:
                message = "This key must sign its world state. Give the session `signing_secret`."
                raise ApiError(message, code=SdkCode.MISSING_OPTION) from error
            raise

    async def _read(self, frames: AsyncStream[Event[Any, Any]], id: str) -> Any:
        async with frames:
            async for frame in frames:
                if frame.event == "delta":
                    await self.callbacks.call("delta", Delta(frame.data.text, id))
                elif frame.event == "done":
                    if isinstance(frame.data, models.Error):
                        raise failure_of(frame.data)
                    return frame.data
        raise ApiError("The turn's stream had no `done`.", code=SdkCode.INVALID_RESPONSE)
