"""The handshake: which pages may connect, and in which format."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import falcon.asgi

from apivow.runtime.declarations import SocketRoute
from apivow.runtime.errors import ApiError
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.origins import is_from_permitted_page
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Guard
from apivow.runtime.sockets.connection import Connection
from apivow.runtime.sockets.messages import messages_of
from apivow.runtime.sockets.wire import JSON_FORMAT, Format, Wire


class SocketEndpoint:
    def __init__(
        self,
        route: SocketRoute,
        served: ServedMajor,
        factory: Callable[[Any], Any] | None,
        headers: Sequence[tuple[str, str]],
    ) -> None:
        self._route = route
        self._served = served
        self._factory = factory
        self._headers = headers
        self._guard = Guard(route.security or [{}], served.major.schemes, served.authenticators)
        self._messages = messages_of(route, served)

    @property
    def has_handlers(self) -> bool:
        return self._factory is not None

    async def on_websocket(self, req: Request, ws: falcon.asgi.WebSocket) -> None:
        route, served = self._route, self._served
        req.major = served.major
        # Browsers apply no CORS to sockets, so its rules are applied here.
        if not is_from_permitted_page(req, served.settings, is_ambient=self._guard.is_ambient(req)):
            raise ApiError("Pages of this origin may not open the socket.", status=403)
        spoken = (route.json_subprotocol, route.protobuf_subprotocol)
        chosen = next((name for name in ws.subprotocols if name in spoken), None)
        is_protobuf = chosen and chosen == route.protobuf_subprotocol
        format_ = self._protobuf if is_protobuf else JSON_FORMAT
        # Refusals follow the handshake, since a browser cannot see why one failed.
        await ws.accept(chosen, self._headers)
        wire = Wire(req, ws, format_, route.max_frame_bytes, served.settings)
        connection = Connection(route, served, self._guard, self._messages, wire, req)
        await connection.run(self._factory)

    @cached_property
    def _protobuf(self) -> Format:
        # Here, so that only a project that speaks protobuf imports it.
        from apivow.runtime.sockets.protobuf import ProtobufCodec

        codec = ProtobufCodec(self._served.major.folder / "schemas/protobuf.json", self._route)
        return Format(True, codec.as_json, codec.write)
