"""The three providers that the model gateway reaches, as one server on loopback."""

import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.companion.support.threads import in_a_thread

KEYS = {
    "openai": "sk-proj-Qm7vT2xLp9RkW4nZb8YcHd3J",
    "anthropic": "sk-ant-api03-Fj6sN1eUq5GwK8tXa2MzVr7B",
    "gemini": "AIzaSyDh4oC9iPy3LuE6gSb0WnTk5Xq",
}
JSON = {"Content-Type": "application/json"}
EVENTS = {"Content-Type": "text/event-stream"}


@dataclass
class Answer:
    """`body` is bytes, or chunks among which a function is called with the connection."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=JSON.copy)
    is_chunked: bool = True


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: bytes


def break_off(_connection):
    raise ConnectionError


def _events(*values):
    return [f"data: {json.dumps(value)}\n\n".encode() for value in values]


def _openai(is_stream):
    common = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    if not is_stream:
        message = {"role": "assistant", "content": "Hello there"}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {**common, "object": "chat.completion", "choices": [choice]}
    choices = ({"index": 0, "delta": {"content": text}} for text in ("Hello ", "there"))
    chunks = ({**common, "object": "chat.completion.chunk", "choices": [c]} for c in choices)
    return [*_events(*chunks), b"data: [DONE]\n\n"]


def _anthropic(is_stream):
    usage = {"input_tokens": 1, "output_tokens": 2}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not is_stream:
        return {**message, "content": [{"type": "text", "text": "Hello there"}]}
    events = [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": t}}
            for t in ("Hello ", "there")
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    return [f"event: {event['type']}\n".encode() + _events(event)[0] for event in events]


def _gemini(text):
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}


def usual_answer(request):
    path, _, query = request.target.partition("?")
    body = json.loads(request.body or "{}", parse_int=str)
    if not isinstance(body, dict):
        error = {"message": "Not an object.", "type": "invalid_request_error", "param": None}
        error |= {"code": 400, "status": "INVALID_ARGUMENT"} if ":" in path else {"code": None}
        return Answer(json.dumps({"type": "error", "error": error}).encode(), 400)
    if path.endswith(":streamGenerateContent"):
        pieces = [_gemini("Hello "), _gemini("there")]
        if "alt=sse" not in query:
            return Answer(json.dumps(pieces).encode())
        content = _events(*pieces)
    elif path.endswith(":generateContent"):
        content = _gemini("Hello there")
    elif path.endswith("/models"):
        content = {"object": "list", "data": [{"id": "m", "object": "model"}]}
    else:
        content = (_anthropic if path.endswith("/messages") else _openai)(body.get("stream"))
    if isinstance(content, list):
        return Answer(content, headers=EVENTS)
    return Answer(json.dumps(content).encode())


class Upstreams(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = origin = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "gateway_openai_url": f"{origin}/openai/v1",
            "gateway_anthropic_url": f"{origin}/anthropic",
            "gateway_gemini_url": f"{origin}/gemini/v1beta/",
            **{f"gateway_{provider}_key": key for provider, key in KEYS.items()},
        }
        self.reset()

    def reset(self):
        self.script, self.requests = deque(), []

    def will(self, *answers):
        """Each is an `Answer`, or a function of the connection that stands in for one."""
        self.script.extend(answers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(request := Received(self.command, self.path, headers, body))
        answer = self.server.script.popleft() if self.server.script else usual_answer(request)
        if callable(answer):
            answer(self.connection)
            raise ConnectionError
        self.send_response(answer.status)
        is_whole = isinstance(answer.body, bytes)
        framing = {"Transfer-Encoding": "chunked"} if answer.is_chunked else {"Connection": "close"}
        framing = {"Content-Length": len(answer.body)} if is_whole else framing
        for name, value in (answer.headers | framing).items():
            self.send_header(name, value)
        self.end_headers()
        for step in [answer.body] if is_whole else [*answer.body, b""]:
            if callable(step):
                step(self.connection)
            elif is_whole or not answer.is_chunked:
                self.wfile.write(step)
            else:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(step), step))

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


def upstreams():
    return in_a_thread(Upstreams())
