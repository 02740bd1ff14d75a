import json
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generated.v1 import models
from handlers.core import clock
from handlers.core.world import world_state
from handlers.mapping import sessions as mapping
from tests.companion.support.deployment import ok, refusal
from tests.companion.support.scripted_model import says

BOSS = {"type": "game.event.boss", "salience": 0.9, "data": {"boss": "Dragon"}}


def hp(value, **more):
    return {"type": "game.player.hp", "retained": True, "data": {"hp": value}, **more}


def test_the_model_reads_only_the_latest_value(session, model):
    session.tell(*map(hp, range(100)))
    session.tell(hp(7))
    session.say()

    assert model.system.count("game.player.hp") == 1
    assert 'game.player.hp {"hp":7}' in model.system


def test_values_and_moments_expire(session, model, travel):
    session.tell(hp(7, ttl=30_000), BOSS, {"type": "game.scene", "retained": True})
    travel(clock.MINUTE)
    session.say()

    assert model.system.endswith(":\n- game.scene")


def test_the_most_salient_moments_are_kept(session, model):
    session.tell(BOSS, *({"type": "game.step", "salience": 0.1, "data": n} for n in range(50)))
    session.say()

    assert "Dragon" in model.system
    assert "game.step 49" in model.system
    assert model.system.count("game.step") == 7


@given(
    st.lists(
        st.builds(
            world_state.WorldEvent,
            type=st.text(min_size=1, max_size=128),
            retained=st.booleans(),
            data=st.text().map(lambda text: text * 100),
        ),
        max_size=30,
    )
)
def test_the_digest_is_bounded_and_an_event_cannot_add_a_line(events):
    digest = world_state.digest(world_state.merged([], events, 0), 0)

    assert len(digest) <= world_state.DIGEST_CHARACTERS
    assert digest.count("\n") <= max(len(events) - 1, 0)


def test_a_replay_is_found_by_source_and_id_for_an_hour(session, model, travel):
    assert session.tell(hp(1, id="a"), hp(2, id="a"), hp(3), hp(3))["duplicates"] == 1
    session.tell(hp(4, id="b"))
    travel(59 * clock.MINUTE)
    assert session.tell(hp(5, id="a", source="other"), hp(1, id="a")) == {
        "ok": True,
        "accepted": 2,
        "duplicates": 1,
    }
    session.say()
    assert '{"hp":5}' in model.system
    travel(clock.MINUTE)
    assert session.tell(hp(1, id="a"))["duplicates"] == 0


@pytest.mark.parametrize("is_batch", [False, True])
def test_cloudevents_are_taken_by_their_media_types(session, model, is_batch):
    event = {"specversion": "1.0", "id": "1", "source": "game://a", "time": None, **BOSS}
    event |= {"salience": "0.9", "voicerelevant": True}
    media_type = f"application/cloudevents{'-batch' * is_batch}+json"
    body = json.dumps([event] if is_batch else event)

    ok(session.request("POST", "/context", {"Content-Type": media_type}, content=body))
    session.say()
    assert "Dragon" in model.system


def test_a_bad_event_is_named_and_none_of_its_batch_is_kept(session, model):
    response = session.post("/context", events=[hp(1), {"type": "a", "salience": 2}])

    assert (refusal(response), response.json()["field"]) == (
        (400, "invalid_request"),
        "events[1].salience",
    )
    session.say()
    assert "game.player.hp" not in model.system


def test_a_trigger_prompts_one_message_in_each_interval(user, model, travel):
    session = user.session(contextKinds=["game.event.*"])
    model.will(says("Heal up!"))
    session.tell(BOSS)

    assert session.events(wait=30)[0]["payload"] == {"text": "Heal up!", "trigger": BOSS["type"]}
    assert "Dragon" in model.messages[-1]["content"]
    session.tell(BOSS)
    assert session.say()["seq"] == 2
    travel(15 * clock.SECOND)
    session.tell(BOSS)
    assert session.events(cursor=2, wait=30)[0]["payload"]["trigger"] == BOSS["type"]


def test_a_token_that_cannot_chat_triggers_nothing(user, model):
    app = user.app(scopes=["worldstate.write", "events.subscribe"])
    session = app.session(contextKinds=["game"])
    session.tell(BOSS)

    assert session.events(wait=0.2) == model.requests == []


@pytest.mark.parametrize(
    ("declared", "event", "is_trigger"),
    [
        (["game.event.*"], {}, True),
        (["game"], {}, True),
        (["gam"], {}, False),
        ([], {}, False),
        (["game"], {"salience": 0.5}, False),
        (["game"], {"retained": True}, False),
        ([{"kind": "game", "mode": "trigger"}], {"salience": 0.5}, True),
        ([{"kind": "game", "mode": "trigger"}], {"salience": 0.4}, False),
        (["*", {"kind": "game.event", "mode": "ambient"}], {"salience": 1}, False),
    ],
)
def test_what_triggers(declared, event, is_trigger):
    kinds = mapping.hello(models.Hello(contextKinds=declared)).context_kinds

    assert bool(world_state.trigger([world_state.WorldEvent(**BOSS | event)], kinds)) is is_trigger


def test_an_extension_that_is_null_is_not_set(session, model, travel):
    unset = dict.fromkeys(["ttl", "retained", "salience", "voiceRelevant", "data_base64"])
    session.tell(BOSS | unset)
    travel(59 * clock.SECOND)
    session.say()

    assert model.system.endswith('- just now: game.event.boss {"boss":"Dragon"}')


@pytest.mark.parametrize(
    ("media_type", "data", "read"),
    [
        ("application/json", b'{"events": 80}', ' {"events":80}'),
        ("text/plain", "80 ♥".encode(), ' "80 ♥"'),
        ("", b"", ""),
    ],
)
def test_a_cloudevent_is_read_in_binary_mode(session, model, media_type, data, read):
    headers = {"ce-specversion": "1.0", "ce-type": "caf%C3%A9.hp", "ce-retained": "true"}
    headers |= {"ce-id": "a%20b", "ce-source": "game://a", "Content-Type": media_type}

    assert ok(session.request("POST", "/context", headers, content=data))["duplicates"] == 0
    assert session.tell(hp(1, id="a b", source="game://a"))["duplicates"] == 1
    session.say()
    assert model.system.endswith(f":\n- café.hp{read}")


def test_data_in_base64_is_kept(session, model):
    session.tell({"type": "game.hp", "data_base64": b64encode(b'{"hp": 80}').decode()})
    session.say()

    assert model.system.endswith('game.hp {"hp":80}')


@pytest.mark.parametrize(
    "data", [{"data_base64": "/w=="}, {"data_base64": "é"}, {"data_base64": "MQ==", "data": 1}]
)
def test_data_in_base64_that_cannot_be_kept_is_refused(session, data):
    response = session.post("/context", events=[{"type": "game.hp", **data}])

    assert (response.status_code, response.json()["field"]) == (400, "data_base64")


@pytest.mark.parametrize(
    ("headers", "field"),
    [
        ({"Content-Type": "application/octet-stream"}, "ce-type"),
        ({"ce-type": "a", "ce-ttl": "soon"}, "ce-ttl"),
        ({"ce-type": "a", "Content-Type": "image/png"}, "body"),
    ],
)
def test_a_bad_event_in_binary_mode_is_named(session, headers, field):
    headers = {"ce-specversion": "1.0", **headers}
    response = session.request("POST", "/context", headers, content=b"\x89PNG")

    assert (response.status_code, response.json()["field"]) == (400, field)


def test_the_time_that_events_waited_counts_against_their_ttl(user, model, travel):
    session = user.session(contextKinds=["game.event.*"])
    session.tell(hp(100))
    late = [BOSS, hp(80, ttl=5000), {"type": "game.scene", "retained": True, "data": "Cave"}]
    ok(session.post("/context", events=late, age=9 * clock.MINUTE))

    assert session.say()["seq"] == 1
    assert [word in model.system for word in ("Dragon", '"hp"', "Cave")] == [False, False, True]
    travel(clock.MINUTE)
    session.say()
    assert "Cave" not in model.system


@pytest.mark.parametrize(("sender", "kept"), [("game", 60), ("restarted", 80)])
def test_a_value_that_was_overtaken_is_not_the_latest(session, model, sender, kept):
    ok(session.post("/context", events=[hp(0), hp(60)], order={"sender": "game", "number": 10}))
    ok(session.post("/context", events=[hp(80)], order={"sender": sender, "number": 9}))
    session.say()

    assert f'{{"hp":{kept}}}' in model.system
