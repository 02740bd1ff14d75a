"""An OpenAI-compatible chat endpoint on loopback, which says what a test tells it to."""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.companion.support.threads import in_a_thread

USAGE = {
    "prompt_tokens": 10,
    "completion_tokens": 4,
    "total_tokens": 14,
    "prompt_tokens_details": {"cached_tokens": 2},
}


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def says(text):
    words = [chunk(content=word) for word in re.findall(r"\S+\s*", text)]
    return [*words, chunk("stop"), {"choices": [], "usage": USAGE}]


def calls(*pairs):
    """Each pair is a name and arguments, which arrive in two pieces."""
    chunks = []
    for index, (name, args) in enumerate(pairs):
        text = args if isinstance(args, str) else json.dumps(args)
        opening = {"id": f"call_{index}", "function": {"name": name, "arguments": text[:3]}}
        for part in (opening, {"function": {"arguments": text[3:]}}):
            chunks.append(chunk(tool_calls=[{"index": index, **part}]))
    return [*chunks, chunk("tool_calls"), {"choices": [], "usage": USAGE}]


def ask_to_send(session, model, to="recipient", text="Lunch?"):
    """Has the model ask to message a user, and returns the confirmation's id."""
    model.will(calls(("send_message", {"to": to, "text": text})))
    return session.say()["confirmations"][-1]["id"]


@dataclass
class Rejects:
    status: int
    error: object = "The provider's private words."
    headers: dict = field(default_factory=dict)


class ScriptedModel(ThreadingHTTPServer):
    """A reply is an HTTP status, a `Rejects`, or a list of chunks and of functions to call.

    Once the script runs out, it echoes the last message.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()

    def reset(self):
        self.script = deque()
        self.requests = []
        self.headers = {}
        self.listing = None
        self.listings_asked = 0
        self.otherwise = lambda request: says(f"Echo: {request['messages'][-1]['content']}")

    def will(self, *replies):
        self.script.extend(replies)

    @property
    def messages(self):
        return self.requests[-1]["messages"]

    @property
    def system(self):
        return self.messages[0]["content"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.requests[-1].get("tools", [])]

    def reply_to(self, request):
        self.requests.append(request)
        if fault := _fault_in(request):
            raise AssertionError(fault)
        return self.script.popleft() if self.script else self.otherwise(request)


def _fault_in(request):
    """What a real provider would refuse."""
    names = [tool["function"]["name"] for tool in request.get("tools", [])]
    if len(set(names)) < len(names) or not all(
        re.fullmatch(r"[\w-]{1,64}", n, re.ASCII) for n in names
    ):
        return f"Illegal tool names: {names}"
    if len(names) > 128:
        return f"There are {len(names)} tools."
    for schema in (tool["function"]["parameters"] for tool in request.get("tools", [])):
        if schema["type"] != "object" or schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
            return f"Illegal parameters: {schema}"
    asked = [call["id"] for each in request["messages"] for call in each.get("tool_calls", [])]
    answered = [each["tool_call_id"] for each in request["messages"] if each["role"] == "tool"]
    return None if asked == answered else f"The calls {asked} have the results {answered}."


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings_asked += 1
        if self.server.listing is None or self.path != "/v1/models":
            self.send_error(404)
            return
        body = json.dumps(self.server.listing()).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers = dict(self.headers)
        reply = self.server.reply_to(request | {"authorization": self.headers["Authorization"]})
        with suppress(ConnectionError):
            if isinstance(reply, int):
                self.send_error(reply, explain="The provider's private words.")
            elif isinstance(reply, Rejects):
                self._reject(reply)
            else:
                self._stream(reply)

    def _reject(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps({"error": reply.error}).encode())

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for step in reply:
            if callable(step):
                step()
            else:
                self.wfile.write(
                    f"data: {json.dumps({'model': 'scripted-1', **step})}\n\n".encode()
                )
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def scripted_model():
    return in_a_thread(ScriptedModel())
