"""Falcon's request, with what the runtime needs beyond it."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from string import punctuation
from types import MappingProxyType
from typing import Any
from urllib.parse import quote

import falcon.asgi

from apivow.runtime.context import Principal
from apivow.runtime.declarations import Major, Operation
from apivow.runtime.errors import Invalid, InvalidRequest, PayloadTooLarge
from apivow.runtime.requests.styles import Fields, percent_decoded


def escaped(raw: bytes) -> str:
    """Bytes that should have been percent-encoded, as if they had been."""
    return raw.decode() if raw.isascii() else quote(raw, punctuation + " ")


def too_large(limit: int) -> PayloadTooLarge:
    return PayloadTooLarge(f"The body is larger than the limit of {limit:,} bytes.")


class Request(falcon.asgi.Request):
    operation: Operation | None = None
    """Set once the request is routed to an operation."""
    major: Major | None = None
    """Set once its path is known, even if no operation there has its method."""
    principals: Mapping[str, Principal] = MappingProxyType({})
    body_type = ""
    """The declared media type that its body was read as."""
    is_mcp = False
    """Whether it is for the MCP endpoint, which outlives any major whose prefix it is under."""
    offered_token: str | None = None
    """From a socket's opening message."""
    _is_disconnected = False

    def __init__(
        self,
        scope: dict[str, Any],
        receive: Callable[[], Awaitable[Any]],
        first_event: Any = None,
        options: Any = None,
    ) -> None:
        if not scope["query_string"].isascii():
            scope["query_string"] = escaped(scope["query_string"]).encode()
        self.next_event = receive
        self._whole_body: bytes | None = None
        if first_event and not first_event.get("more_body"):
            self._whole_body = first_event.get("body", b"")
        else:
            receive = self._watched_event
        super().__init__(scope, receive, first_event, options)

    @cached_property
    def query_fields(self) -> Fields:
        try:
            return Fields.of_query(self.query_string)
        except Invalid as error:
            raise error.bad_request("query") from None

    @cached_property
    def cookie_fields(self) -> Fields:
        values = {name: list(self.get_cookie_values(name) or ()) for name in self.cookies}
        return Fields(values, percent_decoded)

    async def read_body(self, limit: int) -> bytes:
        data = self._whole_body
        if data is None and (self.content_length or 0) <= limit:
            data = await self.stream.read(limit + 1)
            if self._is_disconnected:
                raise InvalidRequest("The body was cut short.")
        if data is None or len(data) > limit:
            raise too_large(limit)
        return data

    async def disconnection(self) -> None:
        while not self._is_disconnected:
            await self._watched_event()

    async def _watched_event(self) -> Any:
        event = await self.next_event()
        self._is_disconnected = event["type"] == "http.disconnect"
        return event
