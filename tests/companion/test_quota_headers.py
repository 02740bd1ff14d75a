from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from handlers.core import clock
from handlers.storage.database import Transaction
from tests.companion.support.deployment import User, deployed, ok
from tests.companion.support.scripted_model import calls
from tests.companion.support.upstreams import upstreams

pytestmark = pytest.mark.slow

NAMES = [f"X-RateLimit-{ending}" for ending in ("Limit", "Remaining", "Reset")]


@pytest.fixture(autouse=True)
def _at_noon(travel):
    travel(int(datetime(2099, 12, 30, 12, tzinfo=UTC).timestamp() * 1000) - clock.now())


@pytest.fixture(scope="module")
def settings(settings, new_database):
    limits = {"turns_per_minute": 3, "turns_per_day": 4, "world_events_per_minute": 20}
    return settings | limits | {"database_url": new_database()}


def room(response):
    return response.status_code, *(int(response.headers[name]) for name in NAMES[:2])


def reset(response):
    return int(response.headers["X-RateLimit-Reset"])


def test_a_turn_reports_its_tightest_limit(session, travel):
    first = session.post("/input", text="Hi")
    streamed = session.post("/input", text="Hi", stream=True)
    last, refused = session.post("/input", text="Hi"), session.post("/input", text="Hi")

    assert [*map(room, (first, streamed, last))] == [(200, 3, 2), (200, 3, 1), (200, 3, 0)]
    assert streamed.headers["Content-Type"].startswith("text/event-stream")
    assert room(refused) == (429, 3, 0)
    assert 0 < reset(refused) <= int(refused.headers["Retry-After"]) <= reset(first) <= 60
    travel(clock.MINUTE)
    for status in (200, 429):
        response = session.post("/input", text="Hi")
        assert room(response) == (status, 4, 0)
        assert 11 * 3600 < reset(response) < 12 * 3600


def test_a_spent_month_is_reported_with_its_402(settings, model):
    with deployed(**settings, turns_per_month=1) as server:
        session = server.user().session()
        session.say()
        response = session.post("/input", text="Hi")

    assert room(response) == (402, 1, 0)
    assert 35 * 3600 < reset(response) <= 36 * 3600


def test_requests_that_share_a_commit_on_two_workers_each_get_their_own_count(server, user):
    with deployed(**server.settings) as other, ThreadPoolExecutor(12) as pool:
        sessions = [User(worker.client, user.token).session() for worker in (server, other)]
        events = [{"type": "a"}] * 3
        sent = pool.map(lambda session: session.post("/context", events=events), sessions * 6)

        admitted = [(200, 20, left) for left in range(2, 20, 3)]
        assert sorted(map(room, sent)) == admitted + [(429, 20, 2)] * 6


def test_a_request_that_is_free_still_reports(user, model):
    session = user.session(tools=[{"name": "jump"}])
    model.will(calls(("jump", {})))
    [call] = session.say(id="one")["calls"]

    assert room(session.post("/tool-result", callId=call["id"])) == (200, 3, 2)
    assert room(session.post("/input", text="Hello", id="one")) == (200, 3, 2)
    assert room(user.post("/session", session=session.id)) == (200, 6000, 5999)
    assert room(session.post("/end")) == (200, 4, 4)


def test_the_turn_that_an_event_sets_off_is_not_the_events_limit(user):
    session = user.session(contextKinds=["boss"])
    response = session.post("/context", events=[{"type": "boss", "salience": 1}])

    assert room(response) == (200, 20, 19)
    assert session.events(wait=10)[0]["type"] == "companion.message"


def test_a_count_that_is_given_back_is_not_reported(session, model):
    model.will(500)
    response = session.post("/input", text="Hi")

    assert response.status_code == 503
    assert "X-RateLimit-Limit" not in response.headers


def test_other_transports_and_surfaces_report(server, user, session):
    message = {"id": "1", "role": "user", "content": "Hi"}
    arguments = {"sessionId": session.id, "text": "Hi"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "chat", "arguments": arguments}

    assert room(user.post("/agui", threadId="t", runId="r", messages=[message])) == (200, 3, 2)
    answers = [room(user.post("/mcp", **call)) for _ in range(3)]
    assert answers == [(200, 3, 1), (200, 3, 0), (429, 3, 0)]
    document = {"title": "Tea", "text": "Steep it."}
    assert room(server.user("memory.write:core").post("/knowledge", **document))[1:] == (6000, 5999)
    assert room(server.platform().mint("member")) == (200, 6000, 5999)


def test_speech_calls_and_the_gateway_report_their_turns(settings, providers):
    with (
        upstreams() as upstream,
        deployed(**settings, **upstream.settings, **providers.settings()) as server,
    ):
        user = server.user("gateway")
        root = User(server.client, user.token, base="")
        responses = [
            root.post("/api/tts", text="Hi"),
            user.session().post("/call"),
            root.post("/anthropic/v1/messages", stream=True),
            root.post("/openai/v1/chat/completions"),
        ]

    assert [*map(room, responses)] == [(200, 3, 2), (200, 3, 1), (200, 3, 0), (429, 3, 0)]


def test_they_are_published_and_exposed_but_only_where_there_is_a_limit(user):
    response = user.request("GET", "/memory", {"Origin": "https://game.example"})
    operations = user.get("/openapi.json").json()["paths"]["/companion/memory"]

    assert set(NAMES) <= set(response.headers["Access-Control-Expose-Headers"].split(", "))
    assert "X-RateLimit-Limit" not in response.headers
    assert "headers" not in operations["get"]["responses"]["200"]
    for status in ("200", "429"):
        assert list(operations["post"]["responses"][status]["headers"]) == NAMES


def test_a_turn_and_an_event_touch_the_counts_once(user, session, monkeypatch):
    execute, statements = Transaction._execute, []

    def recording(tx, statement, values):
        statements.append(values)
        return execute(tx, statement, values)

    monkeypatch.setattr(Transaction, "_execute", recording)
    session.say()
    session.tell({"type": "a"})
    message = {"id": "1", "role": "user", "content": "Hi"}
    user.post("/agui", threadId=session.id, runId="r", messages=[message]).raise_for_status()

    assert sum("added" in values for values in statements) == 3
    assert not any("who" in values for values in statements)
    ok(user.post("/session", session=session.id))
    assert any("who" in values for values in statements)
