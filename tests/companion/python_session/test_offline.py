import threading

import pytest

from tests.companion.support.deployment import Session, ok
from tests.companion.support.python_session import code_of, codes, layer, texts
from tests.companion.support.scripted_model import calls, says
from tests.support.servers import eventually

pytestmark = pytest.mark.slow
HP = {"type": "game.hp", "retained": True}


def said(model):
    return [request["messages"][-1]["content"] for request in model.requests]


def test_the_queue_sends_itself_in_order_and_past_a_refusal(connect, network, model):
    session, hp = connect(), HP | {"data": {"hp": 80}}
    network.cut()
    for method, argument in [
        (session.say, "one"),
        (session.say, "x" * 32_001),
        (session.report, [hp]),
        (session.ask, "two"),
    ]:
        assert code_of(method, argument) == "queued_offline"
    hp["data"]["hp"] = 0
    assert session.flush() == 4
    network.mend()

    eventually(lambda: len(texts(session)) == 2 and codes(session))
    assert (said(model), session.queued) == (["one", "two"], ())
    assert ['{"hp":80}' in str(request["messages"][0].values()) for request in model.requests] == [
        False,
        True,
    ]
    [error] = session.heard["error"]
    assert isinstance(error, layer.NotDelivered)
    assert (error.code, len(error.request.arguments["text"])) == ("invalid_request", 32_001)


def test_a_request_whose_answer_was_lost_runs_once(connect, network, user, model):
    session = connect()
    network.loses_answers = True
    assert code_of(session.report, [HP]) == "queued_offline"
    events = session.queued[0].arguments["events"]
    assert Session(user, session.id).tell(*events)["duplicates"] == 1
    network.mend()
    assert session.flush() == 0

    network.loses_answers = True
    assert code_of(session.say, "one") == "queued_offline"
    assert said(model) == ["one"]
    network.mend()
    eventually(lambda: texts(session) == ["Echo: one"])
    assert said(model) == ["one"]


def test_an_input_waits_for_a_paused_turn_and_holds_up_no_event(connect, network, model):
    model.will(calls(("game_highlight", {})), says("Lit"))
    session = connect()
    network.cut()
    for method, argument in [(session.say, "one"), (session.say, "two"), (session.report, [HP])]:
        code_of(method, argument)
    network.mend()

    assert session.flush() == 1
    assert session.report([HP]).accepted == 1
    assert code_of(session.say, "three") == "queued_offline"
    session.answer(eventually(lambda: session.heard["tool_call"])[0].id)
    eventually(lambda: len(texts(session)) == 3)
    assert (said(model)[-2:], codes(session)) == (["two", "three"], [])


def test_an_input_that_always_fails_is_given_up(connect, network, model):
    model.will(*[400] * 5)
    session = connect()
    network.cut()
    code_of(session.say, "one")
    code_of(session.say, "two")
    network.mend()

    eventually(lambda: texts(session) and codes(session))
    assert (said(model), codes(session)) == (["one"] * 5 + ["two"], ["unavailable"])


def test_a_refused_token_keeps_the_queue(connect, network, user):
    key = ok(user.post("/keys"))
    session = connect(key["token"])
    network.cut()
    code_of(session.say, "one")
    ok(user.delete(f"/keys/{key['key']['id']}"))
    network.mend()

    assert code_of(session.flush) == "invalid_token"
    assert (len(session.queued), eventually(lambda: codes(session))[0]) == (1, "invalid_token")


def test_what_cannot_be_queued_is_refused(connect, network):
    session, queueless = connect(max_queued=1), connect(max_queued=0)
    network.cut()
    for events in ([{"data": 1}], [HP | {"data": float("nan")}], [HP | {"data": "\ud800"}]):
        with pytest.raises(ValueError, match=r"type|JSON|surrogates"):
            session.report(events)

    assert [code_of(session.say, text) for text in "ab"] == ["queued_offline", "connection_failed"]
    assert [request.arguments["text"] for request in session.queued] == ["a"]
    assert (code_of(queueless.say, "a"), queueless.queued) == ("connection_failed", ())


def test_the_listener_outlasts_an_outage_and_reports_it_once(connect, network, user):
    session = connect()
    session.listen()
    network.cut()
    eventually(lambda: codes(session))
    Session(user, session.id).say("meanwhile")
    network.mend()

    eventually(lambda: texts(session) == ["Echo: meanwhile"])
    assert codes(session) == ["stream_interrupted"]


def test_a_queued_event_is_as_old_as_its_wait(connect, network, model):
    session = connect()
    network.cut()
    code_of(session.report, [HP | {"ttl": 60_000}, {"type": "game.scene", "retained": True}])
    session.queued[0].made_at -= 61
    assert session.flush() == 1
    network.mend()
    assert session.flush() == 0
    session.say("Hi")

    assert ("game.hp" in model.system, "game.scene" in model.system) == (False, True)


def test_a_refused_token_has_one_code_with_deltas_or_without(connect, user):
    key = ok(user.post("/keys"))
    sessions = [connect(key["token"], kinds=kinds) for kinds in ([], ["delta"])]
    ok(user.delete(f"/keys/{key['key']['id']}"))

    assert [code_of(session.say, "Hi") for session in sessions] == ["invalid_token"] * 2


def test_a_new_report_goes_past_a_backlog_and_its_value_stays(connect, network, model):
    is_reported = threading.Event()
    model.will([lambda: is_reported.wait(30), *says("Slow")])
    session = connect()
    network.cut()
    code_of(session.report, [HP | {"data": "first"}])
    code_of(session.say, "one")
    code_of(session.report, [HP | {"data": "older"}])
    network.mend()
    eventually(lambda: model.requests)
    try:
        assert session.report([HP | {"data": "newest"}]).accepted == 1
    finally:
        is_reported.set()
    assert session.flush() == 0

    session.say("two")
    assert 'game.hp "newest"' in model.system
