import json
import os
from importlib import import_module

import pytest

from handlers.core import clock
from handlers.core.retention import prune
from handlers.storage import tables
from tests.companion.support.deployment import Session, deployed
from tests.companion.support.network import network_to
from tests.companion.support.python_session import code_of, codes, layer, sessions, texts
from tests.companion.support.scripted_model import calls, says
from tests.support.servers import eventually

pytestmark = pytest.mark.slow
POTION = ("game_highlight", {"target": "potion"})


@pytest.fixture
def store(tmp_path):
    return layer.FileStore(tmp_path / "saves/session.json")


def test_only_what_was_missed_is_delivered(connect, user, store, model):
    model.will(says("Heard"), says("Missed"), calls(POTION, POTION))
    first = connect(store=store)
    first.say("one")
    Session(user, first.id).say("two")
    answered, pending = first.say("three").calls
    first.answer(answered.id)
    first.close()

    second = connect(store=store, kinds=["message"])
    second.listen()
    heard = []
    second.on("tool_call", heard.append)
    eventually(lambda: heard)
    second.open().on("tool_call", heard.append)
    model.will(says("Lit"))
    second.answer(pending.id)
    Session(user, first.id).say("mark")

    eventually(lambda: sorted(texts(second)) == ["Echo: mark", "Lit", "Missed"])
    assert [(call.id, call.replayed) for call in heard] == [(pending.id, True)]


def test_replay_can_be_turned_off(connect, user, model):
    model.will(calls(POTION))
    first = connect()
    [call] = first.say("Go").calls
    second = connect(session=first.id, replay_tool_calls=False)
    second.listen()

    assert second.hello.pending_tool_calls == [call]
    Session(user, first.id).post("/tool-result", callId=call.id)
    eventually(lambda: texts(second))
    assert second.heard["tool_call"] == []


def test_a_restart_while_offline_keeps_the_queue(connect, network, store, model):
    model.will(calls(POTION), says("Lit"))
    first = connect(store=store)
    [call] = first.say("Go").calls
    network.cut()
    assert code_of(first.answer, call.id, None) == "queued_offline"
    assert code_of(first.say, "Next", id="next") == "queued_offline"
    first.close()

    second = connect(store=store)
    second.listen()
    assert (second.id, second.hello, len(second.queued)) == (first.id, None, 2)
    network.mend()
    eventually(lambda: len(texts(second)) == 2)
    assert {message.reply_to for message in second.heard["message"]} > {"next"}
    assert second.heard["tool_call"] == []


def test_a_cursor_that_aged_out_is_reported(settings, new_database, model, store, travel):
    with deployed(**settings | {"database_url": new_database()}) as server:
        user = server.user()
        with sessions(str(server.client.base_url), user) as connect:
            first = connect(store=store)
            first.close()
            Session(user, first.id).say("lost")
            travel(8 * clock.DAY)
            Session(user, first.id).say("kept")
            server.elsewhere(lambda companion: prune(companion.database))

            second = connect(store=store)
            second.listen()
            eventually(lambda: texts(second) == ["Echo: kept"])
            assert [error.body["field"] for error in second.heard["error"]] == ["cursor"]


def test_a_call_that_aged_out_in_an_outage_is_replayed(settings, new_database, model, travel):
    with deployed(**settings | {"database_url": new_database()}) as server:
        user = server.user()
        with network_to(server) as network, sessions(network.url, user) as connect:
            session = connect()
            session.listen()
            network.cut()
            model.will(calls(POTION))
            [call] = Session(user, session.id).say()["calls"]
            travel(8 * clock.DAY)
            server.elsewhere(lambda companion: prune(companion.database))
            network.mend()

            [heard] = eventually(lambda: session.heard["tool_call"])
            assert (heard.id, heard.replayed) == (call["id"], True)
            assert codes(session).count("invalid_request") == 1


def test_a_cursor_past_the_end_swallows_no_reply(connect, store):
    connect(store=store).close()
    store.save(json.dumps(json.loads(store.load()) | {"cursor": 50}))
    session = connect(store=store)
    session.say("Hi")

    assert texts(session) == ["Echo: Hi"]
    eventually(lambda: codes(session) == ["invalid_request"])


def test_another_users_queue_is_reported_and_not_sent(connect, server, network, store, model):
    first = connect(store=store)
    network.cut()
    code_of(first.say, "A secret")
    first.close()
    network.mend()
    second = connect(server.user().token, store=store)

    assert (second.id != first.id, second.flush(), model.requests) == (True, 0, [])
    assert codes(second) == ["session_not_found"] * 2
    assert second.heard["error"][1].request.arguments["text"] == "A secret"
    assert code_of(connect, session=second.id) == "session_not_found"
    with pytest.raises(ValueError, match="another session"):
        connect(session=first.id, store=store)


def test_a_session_that_opened_offline_and_is_gone_is_replaced(connect, server, network, store):
    first = connect(store=store)
    first.say("One")
    network.cut()
    code_of(first.say, "A secret")
    first.close()
    second = connect(server.user().token, store=store)
    network.mend()
    eventually(lambda: len(codes(second)) == 2)
    second.say("Two")

    assert (texts(second), codes(second)) == (["Echo: Two"], ["session_not_found"] * 2)
    assert json.loads(store.load())["session"] == second.id != first.id


@pytest.mark.parametrize("listens", [False, True])
def test_a_session_that_goes_while_open_is_replaced(connect, server, network, user, listens):
    async def remove(companion):
        async with companion.database.write() as tx:
            await tx.run(tables.sessions.delete().where(tables.sessions.c.id == gone))

    session = connect()
    session.say("One")
    gone = session.id
    if listens:
        session.listen()
        network.cut()
    server.elsewhere(remove)
    network.mend()
    if listens:
        eventually(lambda: session.id != gone)
        Session(user, session.id).say("Two")
    else:
        assert code_of(session.say, "Lost") == "session_not_found"
        session.say("Two")

    eventually(lambda: texts(session) == ["Echo: One", "Echo: Two"])
    assert codes(session).count("session_not_found") == 1


def test_two_sessions_on_one_store_do_not_overwrite_each_other(connect, network, store):
    first, second = connect(store=store), connect(store=store)
    network.cut()
    code_of(first.say, "Kept")
    code_of(second.say, "In memory")

    assert "Another session is using" in str(eventually(lambda: second.heard["error"])[0])
    with pytest.raises(ValueError, match="Another session is using"):
        second.close()
    assert "Kept" in store.load()


def test_a_save_between_anothers_check_and_its_write_is_not_lost(connect, store, monkeypatch):
    session = connect(store=store)
    load = store.load

    def overtaken():
        checked = load()
        layer.FileStore(store.path).save("theirs")
        return checked

    monkeypatch.setattr(store, "load", overtaken)
    with pytest.raises(ValueError, match="Another session is using"):
        session.close()
    assert load() == "theirs"


def test_a_save_deletes_only_its_own_files_drafts(tmp_path):
    kept = ["a.b.x1.session-draft", "a.json"]
    for name in (*kept, "a.x1.session-draft"):
        (tmp_path / name).touch()
    layer.FileStore(tmp_path / "a").save("{}")

    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", *kept]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"cursor": "x"}', b"\xff", b'{"name": "app"}'])
def test_a_file_of_something_else_is_left_alone(connect, tmp_path, content):
    (path := tmp_path / "other.json").write_bytes(content)

    with pytest.raises(ValueError, match=r"other\.json.* does not hold a session"):
        connect(store=layer.FileStore(path))
    assert path.read_bytes() == content


def test_a_write_that_fails_halfway_leaves_the_last_state(connect, store, monkeypatch):
    session = connect(store=store)
    before = store.load()

    def fail(descriptor):
        os.ftruncate(descriptor, 5)
        raise OSError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert session.ask("Hi").text == "Echo: Hi"
        assert str(eventually(lambda: session.heard["error"])[0]) == "The disk is full."
    assert store.load() == before
    session.close()
    assert json.loads(store.load())["ahead"] == [1]
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_what_is_remembered_is_bounded_and_nothing_comes_twice(connect, user, model, monkeypatch):
    monkeypatch.setattr(import_module(f"{layer.__name__}._delivery"), "REMEMBERED", 4)
    session = connect()
    session.on("tool_call", lambda call: session.answer(call.id))
    for number in range(12):
        model.will(calls(POTION), says(str(number)))
        session.ask("Go")
    delivery = session._session._link.delivery

    assert max(len(delivery._seen), len(delivery._state.ahead)) <= 8
    session.listen()
    Session(user, session.id).say("mark")
    eventually(lambda: "Echo: mark" in texts(session))
    assert (len(texts(session)), len(session.heard["tool_call"])) == (13, 12)
    assert delivery._state.ahead == []


def test_ending_leaves_a_call_alone(settings, new_database, model, providers):
    voiced = settings | providers.settings("elevenlabs") | {"database_url": new_database()}
    with deployed(**voiced) as server:
        user = server.user()
        with sessions(str(server.client.base_url), user) as connect:
            session = connect(modalities=["text", "call"])
            model.will(calls(POTION))
            session.say("Go")
            caller = Session(user, session.id)
            assert caller.post("/call").status_code == 200

            assert session.end().abandoned
            assert code_of(session.say, "Hi") == "not_connected"
            caller.tell({"type": "game.event.boss", "voiceRelevant": True})
            eventually(lambda: "control.call_context" in caller.types())
