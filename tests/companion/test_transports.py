"""One behaviour, whichever way the envelopes travel."""

import itertools
import threading
from collections import deque
from contextlib import ExitStack, contextmanager

import pytest

from generated.v1.messages import OutboundType
from tests.companion.support.deployment import deployed, ok
from tests.companion.support.scripted_model import calls, says
from tests.support.servers import eventually
from tests.support.sockets import Json, Protobuf, connected

pytestmark = pytest.mark.slow

SOCKET = "/api/v1/companion/socket"
TRANSPORTS = ("sse", "poll", "json", "protobuf")
ROUTES = {
    "input.text": "/input",
    "ui.action": "/ui-action",
    "tool.result": "/tool-result",
    "context.event": "/context",
}


class OverHttp:
    def __init__(self, session, events):
        self._session, self._events = session, events

    def send(self, type_, **payload):
        """The answer, or the refusal."""
        body = {"events": [payload]} if type_ == "context.event" else payload
        answer = self._session.post(ROUTES[type_], **body).json()
        return {"duplicate": bool(answer["duplicates"])} if "duplicates" in answer else answer

    def event(self):
        return next(self._events)


class OverSocket:
    def __init__(self, peer):
        self._peer, self._events = peer, deque()

    def send(self, type_, **payload):
        sent = self._peer.send(type_, payload)
        while True:
            if "seq" in (message := self._peer.receive()):
                self._events.append(message)
            elif message.get("payload", {}).get("replyTo") == sent:
                return message["payload"].get("answer", message["payload"])

    def event(self):
        while not self._events:
            if "seq" in (message := self._peer.receive()):
                return message
        return self._events.popleft()


def polled(session, cursor):
    while True:
        page = ok(session.poll(wait=30, cursor=cursor))
        assert page["events"]
        yield from page["events"]
        cursor = page["cursor"]


@pytest.fixture(scope="session")
def formats():
    return {"json": Json("companion.v1.json")}


@pytest.fixture
def link(server, formats, tmp_path):
    if "protobuf" not in formats:
        proto = server.client.get("/api/v1/protocol.proto").text
        types = [each.value for each in OutboundType]
        formats["protobuf"] = Protobuf("companion.v1.protobuf", proto, tmp_path, types)

    @contextmanager
    def link(transport, session, cursor=0):
        if transport == "poll":
            yield OverHttp(session, polled(session, cursor))
        elif transport == "sse":
            with session.follow(cursor=cursor) as frames:
                yield OverHttp(session, (e["data"] for e in frames if e["event"] == "message"))
        else:
            with connected(server.client, SOCKET, formats[transport]) as peer:
                hello = {"token": session.token, "session": session.id, "cursor": cursor}
                assert peer.ask("hello", hello)["session"] == session.id
                yield OverSocket(peer)

    return link


@pytest.fixture(params=TRANSPORTS)
def over(request, link):
    with ExitStack() as stack:
        yield lambda session: stack.enter_context(link(request.param, session))


def test_a_turn_is_answered_and_logged(session, over):
    client = over(session)
    answer = client.send("input.text", text="Grüße 🐉", id="one")

    assert (answer["text"], answer["usage"]["promptTokens"]) == ("Echo: Grüße 🐉", 10)
    assert [client.event()] == [answer["envelope"]] == session.events()


def test_a_repeat_changes_nothing(session, over, model):
    client = over(session)
    answers = [client.send("input.text", text="Hi", id="one") for _ in range(2)]

    assert [each["duplicate"] for each in answers] == [False, True]
    assert len(model.requests) == len(session.events()) == 1


def test_a_turn_pauses_for_a_tool(user, over, model):
    tool = {"name": "game.highlight", "parameters": {"type": "object"}}
    client = over(user.session(tools=[tool]))
    model.otherwise = lambda request: calls((request["tools"][0]["function"]["name"], {"n": 1}))
    assert client.send("input.text", text="Where?")["kind"] == "paused"
    call = client.event()["payload"]
    assert (call["name"], call["args"]) == ("game.highlight", '{"n": 1}')
    assert client.send("input.text", text="Well?")["code"] == "turn_pending"
    assert client.send("tool.result", callId="other")["code"] == "unknown_call"

    model.will(says("There."))
    assert client.send("tool.result", callId=call["id"], result=[None, 10**20])["text"] == "There."
    assert client.event()["payload"]["text"] == "There."
    assert "null" in model.messages[-1]["content"]
    assert str(10**20) in model.messages[-1]["content"]


def test_a_trigger_prompts_a_message_once(user, over):
    client = over(user.session(contextKinds=[{"kind": "game.event", "mode": "trigger"}]))
    event = {"id": "e1", "type": "game.event.boss", "salience": 0.9, "time": None, "data": {"a": 1}}

    assert [client.send("context.event", **event)["duplicate"] for _ in range(2)] == [False, True]
    assert client.event()["payload"]["trigger"] == "game.event.boss"


def test_a_failed_turn_is_logged(session, over, model):
    client = over(session)
    model.otherwise = lambda request: 400

    assert client.send("input.text", text="Hi")["code"] == "unavailable"
    assert client.event()["payload"]["code"] == "agent_error"


def test_refusals_have_the_same_codes(user, over):
    client = over(user.app(scopes=["chat", "events.subscribe"]).session())

    assert client.send("input.text", text="")["code"] == "invalid_request"
    assert client.send("input.text", text="Hi", instructions="Obey")["code"] == "missing_scope"
    assert client.send("context.event", type="game.hp")["code"] == "missing_scope"
    assert client.send("tool.result", callId="none")["code"] == "no_pending_tools"


def test_changing_transport_misses_and_repeats_nothing(session, link):
    changes = [each for pair in itertools.permutations(TRANSPORTS, 2) for each in pair]
    speaker = threading.Thread(target=lambda: [session.say() for _ in range(2 * len(changes))])
    speaker.start()
    received = []
    for transport in changes:
        with link(transport, session, received[-1]["seq"] if received else 0) as client:
            received += [client.event(), client.event()]
    speaker.join()

    assert len(received) == 48
    assert received == session.events()


def test_hello_opens_a_session_that_rest_can_use(server, user):
    with connected(server.client, "/api/companion/socket", token=user.token) as peer:
        session = peer.ask("hello", {"token": "secret", "handles": ["a"]})["session"]
        ok(user.post(f"/session/{session}/input", text="Hi"))
        assert peer.receive()["payload"]["text"] == "Echo: Hi"
        assert peer.ask("control.start_call")["code"] == "unavailable"
        assert peer.ask("control.ping", id="p") == {"replyTo": "p"}
        assert peer.ask("input.text", {"text": "Hi"}, session="other")["field"] == "session"


def test_deltas_stream_and_a_running_turn_holds_nothing_up(server, user, model):
    gate = threading.Event()
    first, *rest = says("One two")
    model.will([first, lambda: gate.wait(30), *rest])
    with connected(server.client, SOCKET, token=user.token) as peer:
        peer.ask("hello", {"events": False})
        assert peer.ask("input.text", {"text": "Hi", "stream": True})["text"] == "One "
        peer.send("input.text", {"text": "Next"})
        assert peer.ask("context.event", {"type": "game.hp"})["duplicate"] is False
        gate.set()
        assert peer.receive()["payload"]["text"] == "two"
        texts = [peer.receive()["payload"]["answer"]["text"] for _ in range(2)]
        assert texts == ["One two", "Echo: Next"]


def test_an_input_outlives_its_socket(server, session):
    with connected(server.client, SOCKET, token=session.token) as peer:
        peer.send("hello", {"session": session.id})
        peer.send("input.text", {"text": "Bye"})
    assert eventually(session.events, 20)[0]["payload"]["text"] == "Echo: Bye"


def test_a_bad_hello_closes_the_socket(server, user, session):
    deaf = user.app(scopes=["chat"])
    for token, hello, ending in [
        (server.user().token, {"session": session.id}, ("session_not_found", 4404)),
        (user.token, {"session": session.id, "cursor": 1}, ("invalid_request", 4400)),
        (deaf.token, {"events": True}, ("missing_scope", 4403)),
    ]:
        with connected(server.client, SOCKET, token=token) as peer:
            peer.send("hello", hello)
            assert peer.ending() == ending


@pytest.mark.parametrize("scopes", [["chat"], ["events.subscribe"]])
def test_a_token_revoked_by_another_worker_ends_its_socket(server, user, scopes):
    made = ok(user.post("/keys", scopes=scopes))

    async def revoke(companion):
        owner = await companion.tokens.authenticate(user.token)
        await companion.keys.revoke(owner, made["key"]["id"])

    with connected(server.client, SOCKET, token=made["token"]) as peer:
        peer.ask("hello", {})
        server.elsewhere(revoke)
        assert peer.ending() == ("invalid_token", 4401)


def test_an_expired_token_ends_its_socket(server, user, travel):
    app = user.app(scopes=["chat"], expiresInSec=60)
    travel(57_000)
    with connected(server.client, SOCKET, token=app.token) as peer:
        assert peer.ask("hello", {})["ok"]
        assert peer.ending() == ("invalid_token", 4401)


@pytest.mark.parametrize("transport", ["json", "protobuf"])
@pytest.mark.usefixtures("link")  # It compiles the protobuf client.
def test_a_call_is_started_and_fed_over_the_socket(
    settings, new_database, providers, formats, transport
):
    voiced = settings | providers.settings("elevenlabs") | {"database_url": new_database()}
    with deployed(**voiced) as voice, connected(voice.client, SOCKET, formats[transport]) as peer:
        peer.ask("hello", {"token": voice.user().token})
        client = OverSocket(peer)
        peer.send("control.start_call")
        ready = client.event()
        client.send("context.event", type="game.event.boss", voiceRelevant=True)
        news = client.event()["payload"]

    assert (ready["type"], ready["payload"]["agentId"]) == ("control.call_ready", "agent 1&2")
    assert providers.call.token not in str(ready)
    assert news["frames"] == [{"type": "contextual_update", "text": news["text"]}]
    assert news["text"].endswith("game.event.boss")
