"""From a tool's arguments to its operation, and from the operation's response to a result."""

from base64 import b64encode
from http.client import responses as reason_phrases
from typing import Any

import falcon.asgi
import msgspec

from apivow.common.media_types import MediaType
from apivow.runtime.context import unsent_response
from apivow.runtime.endpoint import Endpoint
from apivow.runtime.errors import ApiError, Invalid, InvalidRequest
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.mcp.manifest import ToolEntry
from apivow.runtime.requests.request import FieldUse, Request, ToolCall
from apivow.runtime.responses.framing import EventFraming
from apivow.runtime.responses.streams import Stream
from apivow.runtime.security import Outcomes
from apivow.runtime.values.models import ABSENT


class Tool:
    def __init__(self, entry: ToolEntry, served: ServedMajor) -> None:
        self.name: str = entry.definition["name"]
        self.definition = entry.definition
        self.endpoint = Endpoint(served.operations[entry.operation], served)
        self._entry = entry

    async def admits(self, req: Request, outcomes: Outcomes) -> bool:
        try:
            await self.endpoint.admit(req, outcomes)
        except ApiError:
            return False
        return True

    async def call(
        self, arguments: dict[str, Any], req: Request, outcomes: Outcomes
    ) -> dict[str, Any]:
        endpoint = self.endpoint
        req.deprecated_fields = endpoint.watcher.none_used if endpoint.watcher else FieldUse()
        try:
            return await self._call(arguments, req, outcomes)
        finally:
            called = (self.name, endpoint.served.major, endpoint.operation)
            req.tool_calls += (ToolCall(*called, req.principals, req.deprecated_fields),)

    async def _call(
        self, arguments: dict[str, Any], req: Request, outcomes: Outcomes
    ) -> dict[str, Any]:
        entry, resp = self._entry, unsent_response()
        await self.endpoint.admit(req, outcomes)
        parameters = {
            to: arguments[name] for name, to in entry.parameters.items() if name in arguments
        }
        body = self._body({k: v for k, v in arguments.items() if k not in entry.parameters})
        await self.endpoint.call(parameters, (entry.body_type, body), req, resp)
        if isinstance(resp.stream, Stream):
            resp.data = await self._whole(resp.stream)
        return self._result(resp)

    async def _whole(self, stream: Stream) -> bytes:
        if isinstance(stream.framing, EventFraming):
            await stream.close()
            raise InvalidRequest("The call was made, but a tool cannot answer with its stream.")
        limit = self.endpoint.served.settings.max_body_bytes
        if (data := await stream.whole(limit)) is None:
            raise InvalidRequest(f"The call was made, but its answer is over {limit:,} bytes.")
        return data

    def _body(self, rest: dict[str, Any]) -> Any:
        entry = self._entry
        for name in rest:
            is_taken = entry.is_body_spread or (name == "body" and entry.body_type)
            if not is_taken or name in entry.omitted:
                raise Invalid("it is not allowed", name).bad_request("argument")
        if not entry.is_body_spread:
            return rest.get("body", ABSENT)
        is_required = self.endpoint.operation.body and self.endpoint.operation.body.required
        return rest if rest or is_required else ABSENT

    def _result(self, resp: falcon.asgi.Response) -> dict[str, Any]:
        status, data = resp.status_code, resp.data
        media_type = MediaType.parse(resp.content_type or "")
        essence, kind = media_type.essence, media_type.essence.partition("/")[0]
        result: dict[str, Any] = {"isError": status >= 400}
        if not data:
            block = text_block(f"{status} {reason_phrases.get(status, '')}".strip())
        elif media_type.is_json:
            block = text_block(data.decode())
            if status < 400 and data.startswith(b"{"):
                result["structuredContent"] = msgspec.Raw(data)
        elif kind == "text" or media_type.is_json_lines or "charset" in dict(media_type.parameters):
            block = text_block(data.decode(errors="replace"))
        elif kind in ("image", "audio"):
            block = {"type": kind, "mimeType": essence, "data": b64encode(data).decode()}
        else:
            file = {"uri": f"tool:{self.name}", "mimeType": essence}
            block = {"type": "resource", "resource": {**file, "blob": b64encode(data).decode()}}
        return {"content": [block], **result}


def text_block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
