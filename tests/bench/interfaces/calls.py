"""What is sent to an ASGI app in process. Each call gives the JSON values that it is answered."""

import asyncio
import itertools
import json
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from urllib.parse import urlencode

from tests.support.mcp import MODERN, message
from tests.support.sockets import Protobuf

CHUNK_BYTES = 64 * 1024
"""About what a server hands over at a time."""
ROUNDS, SECONDS_A_ROUND = 15, 0.02


async def least_cpu(*pairs):
    """Of each call with its app, in µs. They take turns, so that a busy moment hurts all alike."""
    rounds = [[await _cpu_of(call, app) for call, app in pairs] for _ in range(ROUNDS)]
    return [min(seconds) * 1e6 for seconds in zip(*rounds, strict=True)]


async def _cpu_of(call, app):
    started, times = time.process_time(), 0
    while (spent := time.process_time() - started) < SECONDS_A_ROUND:
        await call(app)
        times += 1
    return spent / times


@dataclass(frozen=True)
class Request:
    url: str
    content_type: str = ""
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    method: str = ""

    async def __call__(self, app):
        body, sent, start, ended = self.next_body(), [], 0, asyncio.Event()
        labels = {"content-type": self.content_type, "content-length": str(len(body))}
        scope = _scope("http", self.url, self.headers | (labels if body else {}))

        async def receive():
            nonlocal start
            if start > len(body):
                await ended.wait()
                return {"type": "http.disconnect"}
            chunk, start = body[start : start + CHUNK_BYTES], start + CHUNK_BYTES
            return {"type": "http.request", "body": chunk, "more_body": start <= len(body)}

        async def send(event):
            sent.append(event)
            if event["type"] == "http.response.body" and not event.get("more_body"):
                ended.set()

        await app(scope | {"method": self.method or ("POST" if body else "GET")}, receive, send)
        return sent

    def next_body(self):
        return self.body

    def answers(self, sent):
        data = b"".join(event.get("body", b"") for event in sent)
        assert sent[0]["status"] == 200, data
        return [json.loads(text) for text in re.findall(rb"(?m)^(?:data: )?(\{.*)", data)]


class Form(Request):
    """No two are alike, since Litestar keeps what it has parsed."""

    _heights = itertools.count()

    def next_body(self):
        return b"%b&height=%d" % (self.body, next(self._heights))


@dataclass(frozen=True)
class Conversation:
    """The client sends the message again once it has been answered."""

    message: dict
    times: int
    protobuf: Protobuf | None = None

    @cached_property
    def _frame(self):
        if self.protobuf:
            return {"bytes": self.protobuf.write(self.message)}
        return {"text": json.dumps(self.message)}

    async def __call__(self, app):
        events, sent = asyncio.Queue(), []
        events.put_nowait({"type": "websocket.connect"})

        async def send(event):
            sent.append(event)
            is_done = len(sent) > self.times
            kind = "websocket.disconnect" if is_done else "websocket.receive"
            # It takes a turn of the loop to arrive, as it would from a network.
            reply = {"type": kind, "code": 1000, **self._frame}
            asyncio.get_running_loop().call_soon(events.put_nowait, reply)

        offered = [self.protobuf.subprotocol] if self.protobuf else []
        await app(_scope("websocket", "/live", {}) | {"subprotocols": offered}, events.get, send)
        return sent

    def answers(self, sent):
        read, key = (self.protobuf.read, "bytes") if self.protobuf else (json.loads, "text")
        return [read(event[key]) for event in sent if event["type"] == "websocket.send"]


def _scope(kind, url, headers):
    path, _, query = url.partition("?")
    headers = {"host": "127.0.0.1:80", **headers}
    return {
        "type": kind,
        "asgi": {"version": "3.0", "spec_version": "2.3"},
        "http_version": "1.1",
        "scheme": "http" if kind == "http" else "ws",
        "server": ("127.0.0.1", 80),
        "root_path": "",
        "path": path,
        "raw_path": path.encode(),
        "query_string": query.encode(),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }


def readings(count):
    return [
        {"sensor": f"wind-{n}", "value": n + 0.5, "moment": "2026-03-01T12:00:00Z"}
        for n in range(count)
    ]


def form(sensors):
    fields = {
        "name": "Col du Lac Blanc, north side",
        "code": "CLBN",
        "latitude": 45.13,
        "is_public": "true",
        "opened_on": "1990-11-02",
        "sensors": [f"wind speed {n}" for n in range(sensors)],
    }
    body = urlencode(fields, doseq=True).encode()
    return Form("/stations", "application/x-www-form-urlencoded", body)


def multipart(url, photos, size):
    boundary, photo = b"----FormBoundary7MA4YWxkTrZu0gW", Random(1).randbytes(size)
    parts = [b'"title"\r\n\r\nFirst snow', b'"year"\r\n\r\n2026']
    head = b'"photos"; filename="%d.jpg"\r\nContent-Type: image/jpeg\r\n\r\n'
    parts += [head % n + photo for n in range(photos)]
    start = b"--%b\r\nContent-Disposition: form-data; name=" % boundary
    body = b"".join(start + part + b"\r\n" for part in parts) + b"--%b--\r\n" % boundary
    return Request(url, f"multipart/form-data; boundary={boundary.decode()}", body)


def lines(count):
    body = "".join(f"{json.dumps(reading)}\n" for reading in readings(count))
    return Request("/readings", "application/jsonl", body.encode())


def report(count):
    body = json.dumps({"readings": readings(count)})
    return Request("/reports", "application/json", body.encode())


def conversation(count, times, protobuf=None):
    message = {"type": "report", "payload": {"readings": readings(count)}}
    return Conversation(message, times, protobuf)


def tool_call(count):
    sent = message("tools/call", modern=True, name="checkReport")
    sent["params"]["arguments"] = {"readings": readings(count)}
    headers = {
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": MODERN,
        "mcp-method": "tools/call",
        "mcp-name": "checkReport",
    }
    return Request("/mcp", "application/json", json.dumps(sent).encode(), headers)
