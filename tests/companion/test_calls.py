import json
import logging
import time

import pytest

from handlers.core import clock
from handlers.core.retention import prune
from handlers.core.voice import call_records
from handlers.storage import tables
from tests.companion.support.deployment import Session, User, deployed, ok, refusal
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.voice_providers import PRIVATE_WORDS, function_call
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

HELLO = {"contextKinds": ["game.event"], "tools": [{"name": "game.highlight"}]}
BOSS = {"type": "game.event.boss", "salience": 0.9, "voiceRelevant": True, "data": "Dragon"}
OFFER = "v=0\r\ns=offer\r\n"


@pytest.fixture(scope="module")
def voice_settings(settings, new_database, shared_providers):
    """A database of their own: a worker with no provider would adopt these calls too."""
    return settings | shared_providers.settings() | {"database_url": new_database()}


@pytest.fixture(scope="module")
def shared_server(voice_settings):
    with deployed(**voice_settings) as server:
        yield server


@pytest.fixture
def session(user, providers):
    return user.session(**HELLO)


def payloads(session, kind):
    return [each["payload"] for each in session.events() if each["type"] == kind]


def relayed(session, count=1):
    eventually(lambda: len(payloads(session, "control.call_context")) >= count)
    return payloads(session, "control.call_context")


def connected(session, providers):
    """An OpenAI Realtime call, connected through the server."""
    providers.failing["token"] = 500
    gen = ok(session.post("/call"))["callGen"]
    assert ok(session.post("/call/connect", callGen=gen, sdp=OFFER))["sdp"] == "v=0\r\ns=answer\r\n"
    return providers.call


def is_in_a_call(session):
    """Whether a voice-relevant trigger goes into a call, rather than prompting text."""
    cursor = len(session.events())
    session.tell(BOSS)
    [event] = session.events(cursor=cursor, wait=30)
    return {"control.call_context": True, "companion.message": False}[event["type"]]


def test_elevenlabs_comes_first_and_the_event_holds_no_secret(user, session, providers):
    ok(user.post("/memory", text="Likes archery"))
    response = session.post("/call")
    grant = ok(response)

    assert providers.requests == {"token": [{"agent_id": "agent 1&2"}]}
    assert (grant["token"], response.headers["Cache-Control"]) == (providers.call.token, "no-store")
    assert "Likes archery" in grant["instructions"]
    assert 19 * clock.MINUTE < grant["expiresAt"] - clock.now() <= 20 * clock.MINUTE
    assert payloads(session, "control.call_ready") == [
        {"provider": "elevenlabs-convai", "agentId": "agent 1&2"}
        | {"callGen": grant["callGen"], "expiresAt": grant["expiresAt"]}
    ]


@pytest.mark.parametrize("failure", [401, 500, "<html>", '{"token": ""}'])
def test_openai_realtime_is_the_fallback(user, session, providers, failure):
    ok(user.post("/memory", text="Likes archery"))
    providers.failing["token"] = failure
    grant = ok(session.post("/call"))

    assert (grant["provider"], grant["token"]) == ("openai-realtime", "ephemeral-ek")
    [asked] = providers.requests["secret"]
    assert asked["session"]["model"] == grant["model"] == "talker"
    assert "Likes archery" in asked["session"]["instructions"]
    assert session.types() == ["control.call_ready"]


def test_a_failed_mint_is_an_event_and_opens_no_window(session, providers):
    providers.failing |= {"token": 401, "secret": 400}

    assert refusal(session.post("/call")) == (503, "unavailable")
    assert [each["code"] for each in payloads(session, "control.error")] == ["call_mint_failed"]
    assert not is_in_a_call(session)


def test_no_secret_and_no_providers_words_reach_a_client_or_the_log(session, providers, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "uvicorn.error")  # The stand-in's own.
    ok(session.post("/call"))
    call = connected(session, providers)
    session.tell(BOSS)
    eventually(lambda: call.told)
    gen = ok(session.post("/call"))["callGen"]
    failed = [session.post("/call/connect", callGen=gen, sdp="bad")]
    providers.failing["secret"] = PRIVATE_WORDS
    failed.append(session.post("/call"))

    assert [refusal(each) for each in failed] == [(400, "invalid_request"), (503, "unavailable")]
    seen = caplog.text + json.dumps(session.events()) + "".join(each.text for each in failed)
    assert "ElevenLabs answered with status 500" in caplog.text
    assert "private" not in seen
    assert "ephemeral" not in seen


def test_with_no_provider_the_settings_are_named(settings):
    with deployed(**settings) as server:
        session = server.user().session()
        response = session.post("/call")

        assert (refusal(response), session.events()) == ((503, "unavailable"), [])
    assert "COMPANION_ELEVENLABS_KEY" in response.text
    assert "COMPANION_REALTIME_MODEL" in response.text


def test_a_call_counts_as_a_turn_unless_it_fails(voice_settings, providers):
    with deployed(**voice_settings, turns_per_day=2) as server:
        session = server.user().session()
        providers.failing |= {"token": 500, "secret": 500}
        session.post("/call")
        providers.reset()
        session.say()
        ok(session.post("/call"))

        assert refusal(session.post("/call")) == (429, "rate_limited")
        assert len(providers.requests["token"]) == 1


@pytest.mark.parametrize(
    ("named", "stays"), [("live", False), ("stale", True), ("null", True), ("absent", False)]
)
def test_ending_is_fenced_by_call_gen(session, named, stays):
    stale, live = (ok(session.post("/call"))["callGen"] for _ in range(2))
    gens = {"live": live, "stale": stale, "null": None}
    ok(session.post("/end", **({"callGen": gens[named]} if named in gens else {})))

    assert is_in_a_call(session) is stays


SPOKEN = [{"role": "user", "text": "Said aloud"}]


@pytest.mark.parametrize("minutes", [0, 21])
def test_a_calls_transcript_is_remembered_beside_the_log(session, model, travel, minutes):
    session.say("Typed before")
    gen = ok(session.post("/call"))["callGen"]
    session.say("Typed during")
    travel(minutes * clock.MINUTE)
    ok(session.post("/end", callGen=gen, transcript=SPOKEN))
    ok(session.post("/end"))

    log, transcript = (request["messages"][-1]["content"] for request in model.requests[2:])
    assert log.splitlines()[::2] == ["user: Typed before", "user: Typed during"]
    assert transcript == "user: Said aloud\n"


def test_a_call_still_counts_once_the_server_has_hung_up(server, session, model):
    async def is_supervised(companion):
        async with companion.database.read() as tx:
            return await tx.first(tables.calls.select().filter_by(**held).where(has_lease))

    held, has_lease = {"session_id": session.id}, tables.calls.c.lease != ""
    stale, gen = (ok(session.post("/call"))["callGen"] for _ in range(2))
    ok(session.post("/end", callGen=gen))
    eventually(lambda: not server.elsewhere(is_supervised))
    session.say("Typed")
    model.will(calls(("game_highlight", {})))
    session.say("Go")

    assert not ok(session.post("/end", callGen=stale))["abandoned"]
    ok(session.post("/end", callGen=gen, transcript=SPOKEN))
    log, transcript = (request["messages"][-1]["content"] for request in model.requests[2:])
    assert (log.splitlines()[0], transcript) == ("user: Typed", "user: Said aloud\n")


def test_a_stale_teardown_keeps_its_transcript_and_does_nothing_else(session, model):
    session.say("Typed")
    stale, live = (ok(session.post("/call"))["callGen"] for _ in range(2))
    model.will(calls(("game_highlight", {})))
    session.say("Go")

    assert not ok(session.post("/end", callGen=stale, transcript=SPOKEN))["abandoned"]
    [request] = model.requests[2:]
    assert request["messages"][-1]["content"] == "user: Said aloud\n"
    assert ok(session.post("/end", callGen=live))["abandoned"]
    assert "user: Typed" in model.messages[-1]["content"]


@pytest.mark.parametrize(("minutes", "stays"), [(19, True), (20, False)])
def test_the_window_lasts_twenty_minutes(session, travel, minutes, stays):
    ok(session.post("/call"))
    travel(minutes * clock.MINUTE)

    assert is_in_a_call(session) is stays


def test_news_is_coalesced_and_relayed_in_place_of_text(session, providers, model, travel):
    def hp(value):
        return {"type": "game.hp", "retained": True, "voicerelevant": True, "data": value}

    gen = ok(session.post("/call"))["callGen"]
    session.tell(BOSS, BOSS, *map(hp, range(50)), {"type": "game.step"})
    [first] = relayed(session)
    for value in range(3):
        session.tell(hp(value), BOSS | {"ttl": 1})
    second = relayed(session, 2)[1]

    assert first["text"].splitlines()[1:] == [
        "- game.hp 49",
        '- just now: game.event.boss "Dragon"',
    ]
    assert "game.hp" in second["text"]
    assert "Dragon" not in second["text"]
    earlier, later = (each["ts"] for each in session.events()[1:3])
    assert later - earlier > call_records.NEWS_GAP / 2
    for frame in first["frames"]:
        providers.call.take_elevenlabs_client(frame)
    assert (first["callGen"], providers.call.told, model.requests) == (gen, [first["text"]], [])


def test_other_triggers_still_prompt_text(session, model):
    ok(session.post("/call"))
    model.will(says("Well done"))
    session.tell(BOSS | {"voiceRelevant": False})

    assert session.events(cursor=1, wait=30)[0]["payload"]["text"] == "Well done"


def test_a_client_that_connects_to_openai_itself_relays(session, providers):
    call = connected(session, providers)
    ok(session.post("/call"))
    eventually(lambda: call.is_over)
    session.tell(BOSS)
    [update] = relayed(session)
    for frame in update["frames"]:
        call.take_realtime(frame)

    assert call.types() == ["conversation.item.create", "response.create"]
    assert call.told == [update["text"]]


def test_elevenlabs_is_told_by_the_server_where_monitoring_is_on(voice_settings, providers):
    with deployed(**voice_settings, elevenlabs_monitor=True) as server:
        session = server.user().session()
        ok(session.post("/call"))
        session.tell(BOSS)

        assert "Dragon" in eventually(lambda: providers.call.told)[0]
        ok(session.post("/end"))
        eventually(lambda: providers.call.is_over)
        assert session.types() == ["control.call_ready"]


def test_a_line_that_cannot_be_joined_falls_back_to_the_client(session, providers):
    providers.failing["sideband"] = 403
    connected(session, providers)
    session.tell(BOSS)

    assert "Dragon" in relayed(session)[0]["text"]


def test_a_dropped_line_is_joined_again(session, providers):
    call = connected(session, providers)
    call.drop()
    eventually(lambda: not call.sockets or len(providers.requests["sideband"]) > 1)
    session.tell(BOSS)

    assert "Dragon" in eventually(lambda: call.told)[0]


@pytest.mark.parametrize("is_announced", [True, False])
def test_the_companion_speaks_once_the_response_under_way_is_done(session, providers, is_announced):
    call, spoken = connected(session, providers), []
    call.is_responding, call.on_response = True, lambda: spoken.append("Heal up!") or []
    call.emit(*[{"type": "response.created"}] * is_announced)
    session.tell(BOSS)
    eventually(lambda: len(call.heard) == 2 - is_announced)
    time.sleep(0.2)

    assert (len(call.heard), spoken) == (2 - is_announced, [])
    call.emit(call.done([]))
    assert eventually(lambda: spoken) == ["Heal up!"]


def test_the_voice_model_calls_the_apps_tools(session, providers):
    call = connected(session, providers)
    [tool] = call.session["tools"]
    call.emit(
        call.done([function_call(tool["name"], "cut")], "cancelled"),
        call.done([function_call(tool["name"], target="potion"), function_call("other", "fc_2")]),
    )
    [asked] = eventually(lambda: payloads(session, "companion.tool_call"))
    answers = [ok(session.post("/tool-result", callId=asked["id"], result=n)) for n in (1, 2)]

    assert (asked["name"], asked["args"]) == ("game.highlight", '{"target": "potion"}')
    assert [(each["kind"], each["duplicate"]) for each in answers] == [
        ("forwarded", False),
        ("forwarded", True),
    ]
    eventually(lambda: len(call.outputs) == 2 and call.types()[-1] == "response.create")
    assert (call.outputs["fc_1"], call.outputs["fc_2"]["ok"]) == ({"ok": True, "result": 1}, False)


def test_a_token_that_cannot_answer_tools_offers_none(user, providers):
    session = user.app(scopes=["call"]).session(**HELLO)

    assert connected(session, providers).session["tools"] == []


def test_any_worker_feeds_a_call_and_takes_over_from_one_that_stops(
    session, voice_settings, providers, travel
):
    with deployed(**voice_settings) as other:
        call = connected(Session(User(other.client, session.token), session.id), providers)
        session.tell(BOSS)
        eventually(lambda: call.told)
    session.tell(BOSS | {"data": "Troll"})
    travel(call_records.LEASE)

    eventually(lambda: len(call.told) == 2)
    assert "Troll" in call.told[1]
    assert (call.is_over, len(call.sockets)) == (False, 1)
    ok(session.post("/end"))
    eventually(lambda: call.is_over and not call.sockets)


def test_only_the_live_call_can_be_connected(session):
    replaced, live = (ok(session.post("/call"))["callGen"] for _ in range(2))
    refused = [session.post("/call/connect", callGen=n, sdp=OFFER) for n in (replaced, live + 1)]
    ok(session.post("/end"))
    refused.append(session.post("/call/connect", callGen=live, sdp=OFFER))

    assert [*map(refusal, refused)] == [(400, "invalid_request")] * 3
    assert all("callGen" in response.json()["error"] for response in refused)


def test_a_call_is_its_sessions_alone_and_connects_once(server, user, session, providers):
    call = connected(session, providers)
    gen = payloads(session, "control.call_ready")[0]["callGen"]
    outsider, mute = server.user(), user.app(modalities=["text"]).session()
    intruding, own = Session(outsider, session.id), outsider.session()
    responses = [
        intruding.post("/call"),
        intruding.post("/call/connect", callGen=gen, sdp=OFFER),
        own.post("/call/connect", callGen=gen, sdp=OFFER),
        session.post("/call/connect", callGen=gen, sdp=OFFER),
        mute.post("/call"),
    ]
    ok(own.post("/end", callGen=gen))

    codes = ["session_not_found"] * 2 + ["invalid_request"] * 2 + ["forbidden"]
    assert [refusal(each)[1] for each in responses] == codes
    assert (len(providers.requests["call"]), call.is_over) == (1, False)


def test_revoking_its_token_ends_a_call(user, providers):
    made = ok(user.post("/keys"))
    session = User(user.client, made["token"]).session(**HELLO)
    call = connected(session, providers)
    ok(user.delete(f"/keys/{made['key']['id']}"))

    eventually(lambda: call.is_over and not call.sockets)
    assert not is_in_a_call(Session(user.app(app=made["key"]["app"]), session.id))


def test_a_call_outlasts_its_tokens_expiry(server, providers, travel):
    platform = server.platform()
    session = platform.user("shopper", expiresInSec=60).session(**HELLO)
    ok(session.post("/call"))
    travel(2 * clock.MINUTE)
    server.elsewhere(lambda companion: prune(companion.database))

    assert is_in_a_call(Session(platform.user("shopper"), session.id))
