import asyncio
import threading
from itertools import count, islice
from random import Random

import httpx2
import pytest
from falcon.testing import create_scope

from apivow.runtime import ApiError, Event, Settings
from apivow.runtime.errors import BrokenContract
from tests.support.servers import eventually, serving_app

SPEC = """
    openapi: 3.2.0
    info: {title: Test, version: 1.0.0}
    paths:
      /turn:
        get:
          operationId: turn
          tags: [talk]
          responses:
            200:
              description: The answer, whole or as it comes
              content:
                application/json: {schema: {$ref: "#/components/schemas/Done"}}
                text/event-stream:
                  itemSchema:
                    oneOf:
                      - properties: {event: {const: delta}, data: {type: string}}
                      - properties:
                          event: {const: done}
                          data:
                            type: string
                            contentMediaType: application/json
                            contentSchema: {$ref: "#/components/schemas/Done"}
      /feed:
        get:
          operationId: feed
          tags: [talk]
          responses:
            200:
              description: Numbers
              content: {text/event-stream: {schema: {type: integer, minimum: 0}}}
      /chat:
        get:
          operationId: chat
          tags: [talk]
          x-stream: {end_data: "[DONE]"}
          responses:
            200:
              description: Words
              content: {text/event-stream: {schema: {type: string}}}
    components:
      schemas:
        Done: {required: [text], properties: {text: {type: string}}}
"""
HEARTBEAT = ": keep-alive\n\n"


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(SPEC).generate()


def test_one_operation_answers_json_or_a_stream(generated):
    api, done = generated.api("talk"), generated.models.Done(text="a\nb")

    async def events():
        yield api.TurnDeltaEvent(" a\r\nb\u2028", id=1, retry_ms=5)
        yield api.TurnDoneEvent(done, id="two")

    def handler(_, context):
        wanted = context.prefers("application/json", "text/event-stream")
        return done if wanted == "application/json" else events()

    with serving_app(generated.app(handler)) as client:
        whole = client.get("/turn")
        streamed = client.get("/turn", headers={"Accept": "text/event-stream"})
        confused = client.get("/turn", headers={"Accept": "nonsense"})

    assert whole.json() == confused.json() == {"text": "a\nb"}
    assert streamed.headers["Content-Type"] == "text/event-stream"
    assert streamed.text.removeprefix(HEARTBEAT) == (
        "event: delta\nid: 1\nretry: 5\ndata:  a\ndata: b\u2028\n\n"
        'event: done\nid: two\ndata: {"text":"a\\nb"}\n\n'
    )


def test_a_refusal_before_the_stream_is_an_ordinary_error(generated):
    def handler(*_):
        raise ApiError(status=409)

    assert generated.client(handler).get("/feed").status_code == 409


@pytest.mark.parametrize("heartbeat_seconds", [0.01, 600])
def test_a_silent_stream_beats_and_is_cleaned_up_on_disconnect(generated, heartbeat_seconds):
    cleaned = threading.Event()

    async def events():
        try:
            yield Event(1, name="tick")
            await asyncio.Future()
        finally:
            await asyncio.sleep(0.01)
            cleaned.set()

    app = generated.app(lambda *_: events(), settings=Settings(heartbeat_seconds=heartbeat_seconds))
    with serving_app(app) as client:
        with client.stream("GET", "/feed") as response:
            lines = filter(None, response.iter_lines())
            assert next(line for line in lines if line.startswith("data")) == "data: 1"
            if heartbeat_seconds < 1:
                assert list(islice(lines, 3)) == [HEARTBEAT.strip()] * 3
        eventually(cleaned.is_set)


def test_a_handler_that_never_waits_is_held_back_and_stopped(generated):
    cleaned = threading.Event()

    async def events():
        try:
            for number in count():
                yield Event(number)
        finally:
            cleaned.set()

    with serving_app(generated.app(lambda *_: events())) as client:
        with client.stream("GET", "/feed") as response:
            data = (line for line in response.iter_lines() if line.startswith("data"))
            assert list(islice(data, 500)) == [f"data: {number}" for number in range(500)]
        eventually(cleaned.is_set)


@pytest.mark.parametrize("bad", [Event(-1), Event(1, id="a\ndata: 2"), 1, KeyError("secret")])
def test_a_stream_that_fails_is_cut_not_ended(generated, bad, caplog):
    async def events():
        yield Event(0)
        if isinstance(bad, Exception):
            raise bad
        yield bad

    received = []
    with (
        serving_app(generated.app(lambda *_: events())) as client,
        client.stream("GET", "/feed") as response,
        pytest.raises(httpx2.RemoteProtocolError),
    ):
        received.extend(response.iter_text())

    assert "".join(received) == HEARTBEAT + "data: 0\n\n"
    assert "Traceback" in caplog.text


@pytest.mark.parametrize(
    ("words", "sent"),
    [(["a"], ["a", "[DONE]"]), (["a", "[DONE]"], ["a", "[DONE]"]), (["a", 1], ["a", "cut"])],
)
def test_end_data_is_sent_once_and_only_after_a_whole_stream(generated, words, sent):
    async def events():
        for word in words:
            yield Event(word)

    received = []
    with (
        serving_app(generated.app(lambda *_: events())) as client,
        client.stream("GET", "/chat") as response,
    ):
        try:
            received.extend(line[6:] for line in response.iter_lines() if line.startswith("data"))
        except httpx2.RemoteProtocolError:
            received.append("cut")
    assert received == sent


async def bodies_sent(app, take):
    """`take` stands for the client's reading of each."""
    events = asyncio.Queue()
    events.put_nowait({"type": "http.request"})

    async def send(event):
        if body := event.get("body"):
            await take(body.decode())

    await app(create_scope("/feed"), events.get, send)


@pytest.mark.anyio
@pytest.mark.parametrize("is_wrapped", [False, True])
async def test_each_event_is_sent_before_the_handler_goes_on(generated, is_wrapped):
    class Shouting:
        async def process_response(self, _req, resp, *_):
            resp.stream = (chunk.upper() async for chunk in resp.stream)

    async def events():
        for number in range(3):
            yield Event(number)
            seen.append("next")

    async def take(text):
        seen.append(text)

    seen, word = [], "DATA" if is_wrapped else "data"
    await bodies_sent(
        generated.app(lambda *_: events(), middleware=[Shouting()] * is_wrapped), take
    )

    assert seen[1:] == [text for n in range(3) for text in (f"{word}: {n}\n\n", "next")]


def test_middleware_may_read_the_events_before_anything_is_sent(generated):
    class Buffering:
        async def process_response(self, _req, resp, *_):
            resp.data = b"".join([chunk async for chunk in resp.stream]).upper()

    async def events():
        yield Event(1)
        yield Event(2)

    with serving_app(generated.app(lambda *_: events(), middleware=[Buffering()])) as client:
        assert client.get("/feed").text.endswith("DATA: 1\n\nDATA: 2\n\n")


@pytest.mark.anyio
async def test_events_and_heartbeats_take_turns_with_a_slow_client(generated):
    random, seen, turn = Random(1), [], asyncio.Lock()

    async def events():
        for number in range(40):
            await asyncio.sleep(random.choice([0, 0.005]))
            yield Event(number)

    async def take(text):
        assert not turn.locked()
        async with turn:
            await asyncio.sleep(random.choice([0, 0.005]))
            seen.append(text)

    app = generated.app(lambda *_: events(), settings=Settings(heartbeat_seconds=0.002))
    await bodies_sent(app, take)

    assert [text for text in seen if text != HEARTBEAT] == [f"data: {n}\n\n" for n in range(40)]


@pytest.mark.anyio
async def test_a_stream_is_cut_if_its_own_timeout_ends_it_while_the_client_is_behind(generated):
    deadlines = []

    async def events():
        async with asyncio.timeout(None) as deadline:
            deadlines.append(deadline)
            for number in count():
                yield Event(number)

    async def take(text):
        if text == "data: 1\n\n":
            deadlines[0].reschedule(0)
            await asyncio.sleep(0.01)

    with pytest.raises(BrokenContract, match="cancelled"):
        await bodies_sent(generated.app(lambda *_: events()), take)


@pytest.mark.slow
def test_the_interface_passes_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""
