"""The endpoint's HTTP side: one POST in, one JSON answer out, and no sessions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import falcon.asgi
import msgspec

from apivow.common.media_types import JSON, essence_of
from apivow.runtime.error_mapping import error_response
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.mcp.access import Access
from apivow.runtime.mcp.manifest import Manifest
from apivow.runtime.mcp.protocol_versions import ProtocolVersions
from apivow.runtime.mcp.rpc import Code, RpcError, id_of, read_message
from apivow.runtime.mcp.server import Server
from apivow.runtime.mcp.tools import Tool
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Outcomes
from apivow.runtime.values.json_text import read_message_json, write_json

_ENVELOPE_DEPTH = 4
"""A batch, a message, its params and their arguments."""


class McpEndpoint:
    """A Falcon resource."""

    def __init__(self, file: Path, majors: Mapping[str, ServedMajor]) -> None:
        self._manifest = manifest = msgspec.json.decode(file.read_bytes(), type=Manifest)
        self.paths = manifest.paths
        self.tools = tools = [Tool(entry, majors[entry.major]) for entry in manifest.tools]
        self._served = majors[manifest.major]
        settings = self._served.settings
        limits = (body.max_bytes or 0 for tool in tools if (body := tool.endpoint.operation.body))
        self._max_bytes = max([settings.max_body_bytes, *limits])
        self._versions = ProtocolVersions(manifest.is_lenient, settings.mcp_modern)
        self.access = Access(tools, manifest.scopes, self._served)
        self.server = Server(manifest, tools, self._versions)

    async def on_post(self, req: Request, resp: falcon.asgi.Response) -> None:
        req.major, req.is_mcp = self._served.major, True
        sent = None
        try:
            outcomes, sent = await self._received(req)
            if isinstance(sent, list):
                answer: Any = await self._batch(sent, req, outcomes)
            else:
                answer = await self._answer(sent, req, outcomes, is_batched=False)
        except RpcError as error:
            resp.status, answer = error.status, error.answer(id_of(sent))
            if cause := error.cause:
                resp.set_headers(cause.headers_with(self.access.challenge(cause, req)))
        finally:
            req.release_body()
        if answer:
            resp.content_type, resp.data = "application/json", write_json(answer)
        else:
            resp.status, resp.content_type = 202, None

    async def _received(self, req: Request) -> tuple[Outcomes, Any]:
        try:
            self.access.check_origin(req)
            outcomes = await self.access.admit(req)
            if essence_of(req.content_type or "") != JSON.essence:
                raise UnsupportedMediaType("The Content-Type must be application/json.")
            data = await req.read_body(self._max_bytes)
        except Exception as error:  # noqa: BLE001
            raise self.server.rpc_error(error_response(error, req, self._served, None)) from None
        try:
            settings = self._served.settings
            depth = settings.max_nesting + _ENVELOPE_DEPTH
            return outcomes, read_message_json(data, depth, settings.max_body_values)
        except Invalid as error:
            raise RpcError(Code.PARSE_ERROR, error.describe("body")) from None

    async def _batch(self, entries: list[Any], req: Request, outcomes: Outcomes) -> list[Any]:
        self._versions.check_batch(req)
        limit = self._manifest.max_batch
        if not 0 < len(entries) <= limit:
            raise RpcError(Code.INVALID_REQUEST, f"A batch holds from 1 to {limit} messages.")
        answers = []
        for entry in entries:
            try:
                answers.append(await self._answer(entry, req, outcomes, is_batched=True))
            except RpcError as error:
                answers.append(error.answer(id_of(entry)))
        return [answer for answer in answers if answer]

    async def _answer(
        self, sent: Any, req: Request, outcomes: Outcomes, *, is_batched: bool
    ) -> dict[str, Any] | None:
        if (message := read_message(sent)) is None:
            return None
        try:
            is_modern = self._versions.is_modern(message, req, is_batched=is_batched)
            # JSON-RPC runs any method that comes without an id. MCP allows only its notifications.
            if message.id is None and message.method.startswith("notifications/"):
                return None
            if message.id is None and not self._versions.is_lenient:
                raise RpcError(Code.INVALID_REQUEST, "A request needs an `id`.")
            result = await self.server.result_of(message, req, outcomes, is_modern=is_modern)
        except RpcError:
            if message.id is None and (is_batched or self._versions.is_lenient):
                return None
            raise
        answer = {"jsonrpc": "2.0", "id": message.id, "result": result}
        return None if message.id is None else answer
