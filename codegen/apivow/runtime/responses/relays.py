"""Another server's answer, which an `x-pass-through` operation sends on as it is."""

from collections.abc import AsyncIterable, Mapping
from dataclasses import dataclass, field

import falcon.asgi

from apivow.common.statuses import status_key
from apivow.runtime.declarations import Content, Operation
from apivow.runtime.errors import BrokenContract
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.framing import Framing
from apivow.runtime.responses.headers import CheckedHeaders
from apivow.runtime.responses.streams import Stream

_ANY_BYTES = Content("*/*", "binary")
_OF_ONE_CONNECTION = frozenset(
    ("connection", "content-length", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade")
)


@dataclass
class Relay:
    """The operation must declare its status. Its body is not checked."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes | AsyncIterable[bytes] = field(repr=False)


def write_relay(
    relay: Relay,
    operation: Operation,
    served: ServedMajor,
    req: Request,
    resp: falcon.asgi.Response,
) -> None:
    headers = CheckedHeaders({"content-type": "application/octet-stream"})
    if isinstance(relay.body, bytes):
        resp.data = relay.body
    else:
        # First, so that it is closed if the rest is refused.
        guard = served.guards.get(operation)
        resp.stream = Stream(relay.body, Framing(_ANY_BYTES), req, resp, guard, served.settings)  # type: ignore[assignment]
        headers["x-accel-buffering"] = "no"
    declared = [response.status for response in operation.responses]
    if not 200 <= relay.status <= 599 or not status_key(relay.status, declared):
        raise BrokenContract(f"Status {relay.status} is not a response of this operation.")
    for name, value in relay.headers.items():
        if name.lower() not in _OF_ONE_CONNECTION:
            headers[name.lower()] = value
    resp.status = relay.status
    headers.write(resp)
