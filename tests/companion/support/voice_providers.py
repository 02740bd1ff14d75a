"""ElevenLabs, OpenAI Realtime and OpenAI's audio endpoints, stood in for on loopback.

Each checks the provider's documented wire format. OpenAI's is judged by its own package's types.
"""

import asyncio
import json
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import cache

import falcon.asgi
from openai.types.audio import SpeechCreateParams
from openai.types.realtime import (
    ClientSecretCreateParams,
    RealtimeClientEventParam,
    RealtimeSessionCreateRequestParam,
)
from pydantic import TypeAdapter

from tests.support.servers import eventually, serving_app

KEYS = {"elevenlabs": "xi-private", "realtime": "sk-private", "speech": "sk-speech-private"}
PRIVATE_WORDS = "The account's key is private."
_SUFFIXES = {"aac", "flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm"}
_adapter = cache(TypeAdapter)


def _check(shape, value):
    """Unknown keys are dropped on the way, so the two then differ."""
    assert _plain(_adapter(shape).validate_python(value)) == value


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    is_scalar = isinstance(value, str | int | float | None)
    return value if is_scalar else [_plain(each) for each in value]


class Call:
    """One conversation. `heard` has what was sent into it, and `told` the context among that."""

    def __init__(self, **facts):
        vars(self).update(facts)
        self.heard, self.told, self.outputs = [], [], {}
        self.sockets, self.is_over, self.is_responding = [], False, False
        self.on_response = list
        """Gives the output of a response, or None to leave it under way."""

    def types(self):
        return [frame["type"] for frame in self.heard]

    def emit(self, *frames):
        socket, loop = eventually(lambda: self.sockets)[-1]
        for frame in frames:
            asyncio.run_coroutine_threadsafe(socket.send_media(frame), loop).result()

    def drop(self):
        socket, loop = eventually(lambda: self.sockets)[-1]
        asyncio.run_coroutine_threadsafe(socket.close(1011), loop).result()

    def done(self, output, status="completed"):
        self.is_responding = False
        return {"type": "response.done", "response": {"status": status, "output": output}}

    def take_elevenlabs_client(self, frame):
        """A frame on the client's own data channel."""
        assert (frame["type"], frame.keys()) == ("contextual_update", {"type", "text"})
        self.told.append(frame["text"])

    def take_elevenlabs_monitor(self, frame):
        self.heard.append(frame)
        if frame == {"command_type": "end_call"}:
            self.is_over = True
        else:
            assert frame["command_type"] == "contextual_update"
            self.told.append(frame["parameters"]["contextual_update"])
        return []

    def take_realtime(self, frame):
        """A frame on the sideband or the data channel. Returns the frames that answer it."""
        _check(RealtimeClientEventParam, frame)
        self.heard.append(frame)
        if frame["type"] == "response.create":
            if self.is_responding:
                code = "conversation_already_has_active_response"
                return [{"type": "error", "error": {"code": code, "message": PRIVATE_WORDS}}]
            self.is_responding, output = True, self.on_response()
            return [{"type": "response.created"}, *([] if output is None else [self.done(output)])]
        if (item := frame["item"])["type"] == "function_call_output":
            self.outputs[item["call_id"]] = json.loads(item["output"])
        else:
            self.told.append(item["content"][0]["text"])
        return []


def function_call(name, call_id="fc_1", **args):
    return {
        "type": "function_call",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(args),
    }


class VoiceProviders:
    def __init__(self):
        self.app = app = falcon.asgi.App()
        app.add_route("/xi/v1/convai/conversation/token", self, suffix="token")
        app.add_route("/xi/v1/convai/conversations/{call_id}/monitor", self, suffix="monitor")
        app.add_route("/v1/realtime/client_secrets", self, suffix="secret")
        app.add_route("/v1/realtime/calls", self, suffix="call")
        app.add_route("/v1/realtime/calls/{call_id}/hangup", self, suffix="hangup")
        app.add_route("/v1/realtime", self, suffix="sideband")
        app.add_route("/v1/audio/speech", self, suffix="speech")
        app.add_route("/v1/audio/transcriptions", self, suffix="transcription")
        app.add_error_handler(Exception, self._note_fault)
        self.reset()

    def reset(self):
        self.calls, self.faults, self.requests = {}, [], defaultdict(list)
        self.failing = {}
        """By route: an HTTP status, or a body to send with a 200."""

    def settings(self, *providers):
        every = {
            "elevenlabs": {"elevenlabs_url": f"{self.url}/xi", "elevenlabs_agent": "agent 1&2"},
            "realtime": {"realtime_url": f"{self.url}/v1", "realtime_model": "talker"},
            "speech": {"speech_url": f"{self.url}/v1", "tts_model": "reader"}
            | {"tts_voice": "warm", "stt_model": "scribe"},
        }
        return {
            name: value
            for each in providers or every
            for name, value in (every[each] | {f"{each}_key": KEYS[each]}).items()
        }

    @property
    def call(self):
        return list(self.calls.values())[-1]

    async def on_get_token(self, req, resp):
        assert req.get_header("xi-api-key") == KEYS["elevenlabs"]
        self._admit("token", req.params)
        assert req.params.keys() == {"agent_id"}
        call_id = f"conv_{uuid.uuid4().hex}"
        call = self.calls[call_id] = Call(token=f"ephemeral-{uuid.uuid4().hex}")
        resp.media = {"token": call.token, "conversation_id": call_id}

    async def on_websocket_monitor(self, req, socket, call_id):
        assert req.get_header("xi-api-key") == KEYS["elevenlabs"]
        await self._converse("monitor", socket, call_id, Call.take_elevenlabs_monitor)

    async def on_post_secret(self, req, resp):
        assert req.auth == f"Bearer {KEYS['realtime']}"
        body = self._admit("secret", await req.get_media())
        _check(ClientSecretCreateParams, body)
        assert 10 <= body["expires_after"]["seconds"] <= 7200
        resp.media = {"value": "ephemeral-ek", "expires_at": 0, "session": body["session"]}

    async def on_post_call(self, req, resp):
        assert req.auth == f"Bearer {KEYS['realtime']}"
        parts = self._admit("call", await _parts(req))
        types = {name: part["type"] for name, part in parts.items()}
        assert types == {"sdp": "application/sdp", "session": "application/json"}
        session = json.loads(parts["session"]["data"])
        _check(RealtimeSessionCreateRequestParam, session)
        assert all("." not in tool["name"] for tool in session["tools"])
        if not parts["sdp"]["data"].startswith(b"v=0"):
            raise falcon.HTTPBadRequest(description=PRIVATE_WORDS)
        # The id has to be escaped, in a path and in a query.
        unique = uuid.uuid4().hex
        self.calls[f"rtc_{unique}&a=?#"] = Call(session=session)
        resp.set_header("Location", f"/v1/realtime/calls/rtc_{unique}%26a%3D%3F%23")
        resp.status, resp.content_type, resp.text = 201, "application/sdp", "v=0\r\ns=answer\r\n"

    async def on_post_hangup(self, req, resp, call_id):
        assert req.auth == f"Bearer {KEYS['realtime']}"
        self._find(call_id).is_over = True

    async def on_websocket_sideband(self, req, socket):
        assert (req.auth, req.params.keys()) == (f"Bearer {KEYS['realtime']}", {"call_id"})
        await self._converse("sideband", socket, req.params["call_id"], Call.take_realtime)

    async def on_post_speech(self, req, resp):
        assert req.auth == f"Bearer {KEYS['speech']}"
        body = self._admit("speech", await req.get_media())
        _check(SpeechCreateParams, body)
        assert len(body["input"]) <= 4096
        resp.content_type, resp.data = "application/octet-stream", b"\xff" + body["input"].encode()

    async def on_post_transcription(self, req, resp):
        assert req.auth == f"Bearer {KEYS['speech']}"
        parts = self._admit("transcription", await _parts(req))
        assert {"file", "model"} <= parts.keys() <= {"file", "model", "language"}
        assert parts["file"]["name"].rpartition(".")[2] in _SUFFIXES
        resp.media = {"text": parts["file"]["data"][:4096].decode(errors="ignore")}

    async def _converse(self, route, socket, call_id, take):
        self._admit(route, call_id)
        call, entry = self._find(call_id), (socket, asyncio.get_running_loop())
        await socket.accept()
        call.sockets.append(entry)
        with suppress(falcon.WebSocketDisconnected):
            while True:
                for frame in take(call, await socket.receive_media()):
                    await socket.send_media(frame)
        call.sockets.remove(entry)

    def _find(self, call_id):
        if call_id not in self.calls:
            raise falcon.HTTPNotFound
        return self.calls[call_id]

    def _admit(self, route, request):
        self.requests[route].append(request)
        match self.failing.get(route):
            case int(status):
                raise falcon.HTTPError(status, description=f"{PRIVATE_WORDS} {KEYS}")
            case str(body):
                raise falcon.HTTPStatus(200, {"Content-Type": "text/html"}, body)
        return request

    async def _note_fault(self, req, resp, error, params, ws=None):
        self.faults.append((req.path, error))
        raise falcon.HTTPInternalServerError


async def _parts(req):
    return {
        part.name: {
            "type": part.content_type,
            "name": part.filename,
            "data": await part.stream.read(),
        }
        async for part in await req.get_media()
    }


@contextmanager
def voice_providers():
    providers = VoiceProviders()
    with serving_app(providers.app) as client:
        providers.url = str(client.base_url).rstrip("/")
        yield providers
