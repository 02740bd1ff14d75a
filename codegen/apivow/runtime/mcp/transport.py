"""The endpoint's HTTP side: one POST in, one JSON answer out, and no sessions."""

from collections.abc import Mapping
from typing import Any

import falcon.asgi
import msgspec

from apivow.runtime.declarations import Service
from apivow.runtime.endpoint import Endpoint
from apivow.runtime.error_mapping import error_response
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.mcp.access import Access
from apivow.runtime.mcp.manifest import Manifest
from apivow.runtime.mcp.protocol_versions import ProtocolVersions
from apivow.runtime.mcp.rpc import (
    INVALID_REQUEST,
    PARSE_ERROR,
    Message,
    RpcError,
    id_of,
    read_message,
)
from apivow.runtime.mcp.server import Server
from apivow.runtime.mcp.tools import Tool
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Outcomes
from apivow.runtime.values.json_text import read_json, write_json

_ENVELOPE_DEPTH = 4
"""A batch, a message, its params and their arguments."""


class McpEndpoint:
    """A Falcon resource."""

    def __init__(self, service: Service, served: Mapping[str, ServedMajor]) -> None:
        assert service.mcp
        self._manifest = manifest = msgspec.json.decode(service.mcp.read_bytes(), type=Manifest)
        self.paths = manifest.paths
        operations = {(m.name, each.id): each for m in service.majors for each in m.operations}
        tools = [
            Tool(each, Endpoint(operations[each.major, each.operation], served[each.major]))
            for each in manifest.tools
        ]
        self._served = served[manifest.major]
        self._codes = service.failure_codes
        settings = self._served.settings
        bodies = (tool.endpoint.operation.body for tool in tools)
        self._max_bytes = max([settings.max_body_bytes, *(e.max_bytes or 0 for e in bodies if e)])
        self._versions = ProtocolVersions(manifest.is_lenient, settings.mcp_modern)
        self._access = Access(tools, manifest.scopes, self._served)
        self._server = Server(manifest, tools, self._versions, self._codes)

    async def on_post(self, req: Request, resp: falcon.asgi.Response) -> None:
        req.served, req.is_mcp = self._served, True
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
                resp.set_headers(cause.headers_with(self._access.challenge(cause, req)))
        if answer:
            resp.content_type, resp.data = "application/json", write_json(answer)
        else:
            resp.status, resp.content_type = 202, None

    async def _received(self, req: Request) -> tuple[Outcomes, Any]:
        try:
            self._access.check_origin(req)
            outcomes = await self._access.admit(req)
            if (req.content_type or "").partition(";")[0].strip().lower() != "application/json":
                raise UnsupportedMediaType("The Content-Type must be application/json.")
            data = await req.read_body(self._max_bytes)
        except Exception as error:  # noqa: BLE001
            refusal = error_response(error, req, self._served, None, self._codes)
            raise self._server.rpc_error(refusal) from None
        try:
            return outcomes, read_json(data, self._served.settings.max_nesting + _ENVELOPE_DEPTH)
        except Invalid as error:
            raise RpcError(PARSE_ERROR, error.describe("body")) from None

    async def _batch(self, entries: list[Any], req: Request, outcomes: Outcomes) -> list[Any]:
        self._versions.check_batch(req)
        limit = self._manifest.max_batch
        if not 0 < len(entries) <= limit:
            raise RpcError(INVALID_REQUEST, f"A batch holds from 1 to {limit} messages.")
        answers = []
        for entry in entries:
            try:
                answers.append(await self._answer(entry, req, outcomes, is_batched=True))
            except RpcError as error:
                answers.append(error.answer(id_of(entry)))
        return [each for each in answers if each]

    async def _answer(
        self, sent: Any, req: Request, outcomes: Outcomes, *, is_batched: bool
    ) -> dict[str, Any] | None:
        if (message := read_message(sent)) is None:
            return None
        try:
            is_modern = self._versions.is_modern(message, req, is_batched=is_batched)
            if message.id is None and not self._is_run_unanswered(message):
                return None
            result = await self._server.result_of(message, req, outcomes, is_modern=is_modern)
        except RpcError:
            if message.id is None and (is_batched or self._versions.is_lenient):
                return None
            raise
        return (
            None if message.id is None else {"jsonrpc": "2.0", "id": message.id, "result": result}
        )

    def _is_run_unanswered(self, message: Message) -> bool:
        """JSON-RPC runs any method that comes without an id. MCP allows only its notifications."""
        if message.method.startswith("notifications/"):
            return False
        if not self._versions.is_lenient:
            raise RpcError(INVALID_REQUEST, "A request needs an `id`.")
        return True
