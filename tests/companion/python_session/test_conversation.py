import asyncio
import threading

import pytest

from tests.companion.support.deployment import Session, ok
from tests.companion.support.python_session import (
    HIGHLIGHT,
    code_of,
    codes,
    layer,
    sdk,
    sessions,
    texts,
)
from tests.companion.support.scripted_model import calls, says
from tests.support.servers import eventually
from tests.support.wires import reply, scripted, stream

pytestmark = pytest.mark.slow
POTION = ("game_highlight", {"target": "potion"})


def catch_up(session, user):
    """The log is in order, so all that came before has been handled once this is."""
    Session(user, session.id).say("mark")
    eventually(lambda: "Echo: mark" in texts(session))


@pytest.mark.parametrize("websocket", [False, True])
def test_each_message_and_call_comes_once(connect, user, model, websocket):
    session, deltas = connect(), []
    session.on("delta", deltas.append)
    session.on("tool_call", lambda call: session.answer(call.id, {"lit": call.args["target"]}))
    session.listen(websocket=websocket)
    model.will(says("Hello there"), calls(POTION, POTION), calls(POTION), says("Done"))

    assert session.say("Hi", id="first").text == "Hello there"
    assert session.ask("Light it").text == "Done"
    assert '"lit"' in model.messages[-1]["content"]
    catch_up(session, user)
    assert texts(session) == ["Hello there", "Done", "Echo: mark"]
    assert [(delta.text, delta.reply_to) for delta in deltas] == [
        ("Hello ", "first"),
        ("there", "first"),
    ]
    assert [(call.name, call.replayed) for call in session.heard["tool_call"]] == [
        ("game.highlight", False)
    ] * 3
    assert session.ask("Hi", id="first").text == "Hello there"
    assert len(texts(session)) == 3
    assert codes(session) == []


def test_arguments_that_are_no_json_object_keep_their_text(connect, model):
    written = ['{"a": [1]}', "", '{"a": ', "[1]", '{"a": NaN}', "[" * 5000]
    model.will(calls(*[("game_highlight", text) for text in written]))
    session = connect()
    answer = session.say("Go")

    heard = session.heard["tool_call"]
    assert [call.args for call in heard] == [{"a": [1]}, {}, None, None, None, None]
    assert [call.raw_args for call in heard] == [call.args for call in answer.calls]
    assert heard[2].raw_args == '{"a": '


def test_ask_waits_for_a_result_that_is_sent_from_elsewhere(connect, user, model):
    model.will(calls(POTION), says("Lit"))
    session = connect()
    elsewhere = Session(user, session.id)

    def answer_later(call):
        threading.Timer(0.1, elsewhere.post, ["/tool-result"], {"callId": call.id}).start()

    session.on("tool_call", answer_later)
    session.listen()

    assert session.ask("Go").text == "Lit"


def test_ask_hears_that_its_turn_failed_after_a_tool(connect, model):
    model.will(calls(POTION), 400)
    session = connect()
    session.on("tool_call", lambda call: session.answer(call.id))
    session.listen()

    assert code_of(session.ask, "Go", timeout=20) == "agent_error"


@pytest.mark.parametrize("kinds", [["message"], ["message", "delta"]])
def test_a_failed_turn_is_raised_and_not_queued(connect, model, kinds):
    model.will(400)
    session = connect(kinds=kinds)

    assert code_of(session.ask, "Go") == "unavailable"
    assert session.queued == ()


def test_a_late_reply_still_reaches_the_callbacks(connect, model):
    go_on = threading.Event()
    model.will([lambda: go_on.wait(20), *says("Late")])
    session = connect()

    assert code_of(session.ask, "Go", timeout=0.05) == "reply_timeout"
    go_on.set()
    eventually(lambda: texts(session) == ["Late"])


def test_a_callback_that_raises_stops_nothing(connect, user, caplog):
    session, later = connect(), []
    remove = session.on("message", lambda message: 1 / 0)
    session.on("message", later.append)
    session.on("error", lambda error: {}["missing"])
    session.listen()
    Session(user, session.id).say("one")
    eventually(lambda: later)
    remove()
    catch_up(session, user)

    assert [type(error) for error in session.heard["error"]] == [ZeroDivisionError]
    assert "KeyError" in caplog.text


def test_a_callback_may_ask_and_close(connect, user):
    store, replies = layer.MemoryStore(), []
    session = connect(store=store)

    def follow_up(message):
        if message.text == "Echo: one":
            text = session.ask("two").text
            session.close()
            replies.append(text)

    session.on("message", follow_up)
    session.listen()
    Session(user, session.id).say("one")
    eventually(lambda: replies == ["Echo: two"])

    resumed = connect(store=store)
    resumed.listen()
    catch_up(resumed, user)
    assert texts(resumed) == ["Echo: mark"]


def test_unknown_and_malformed_events_are_passed_over(user):
    hello = {"ok": True, "session": "s", "grantedScopes": [], "modalities": []}
    frame = 'id: %d\ndata: {"v":1,"id":"m","ts":1,"type":"%s","payload":%s}\n\n'
    replies = (
        reply(hello | {"resumeCursor": 0, "pendingToolCalls": []}),
        stream(
            frame % (1, "companion.dance", "{}"),
            "id: 2\nevent: novel\ndata: text\n\n",
            frame % (3, "companion.message", '{"text":5}'),
        ),
        stream(frame % (4, "companion.message", '{"text":"Hi"}'), 30),
    )
    with scripted(*replies) as server, sessions(server.url, user) as connect:
        session = connect()
        session.listen()
        eventually(lambda: texts(session) == ["Hi"])

    assert (codes(session), session.heard["event"]) == (["invalid_response"], [])
    assert server.seen[2].path.endswith("cursor=3")


def test_a_refused_token_is_renewed(connect, user):
    first = ok(user.post("/keys"))
    second = ok(user.post("/keys", app=first["key"]["app"]))["token"]
    session = connect(first["token"], {"renew_token": lambda: second})
    session.listen()
    ok(user.delete(f"/keys/{first['key']['id']}"))
    user.token = second
    catch_up(session, user)

    assert session.ask("Hi").text == "Echo: Hi"
    assert codes(session) == []


def test_a_confirmation_is_heard_listed_and_decided(connect, server, model):
    platform = server.platform("social.message")
    recipient = platform.user("recipient")
    session = connect(platform.user("member").token)
    session.listen()
    model.will(calls(("send_message", {"to": "recipient", "text": "Lunch?"})))
    session.ask("Invite them")
    [asked] = eventually(lambda: session.heard["confirmation"])

    assert session.confirmations() == [asked]
    assert session.decide(asked.id, "approve").status == "done"
    assert ok(recipient.get("/inbox"))["messages"][0]["text"] == "Lunch?"
    assert eventually(lambda: session.heard["event"])[0].type == "companion.confirm_result"


def test_a_view_comes_once_and_its_button_starts_a_turn(connect, server, model):
    user, store = server.user("ui.render"), layer.MemoryStore()
    tree = {"nodes": [{"type": "button", "label": "Leave", "action": "leave"}]}
    model.will(calls(("render_ui", tree), POTION), says("Here"), says("Goodbye"))
    session = connect(user.token, store=store)
    session.on("tool_call", lambda call: session.answer(call.id))
    session.ask("Show me")
    [view] = session.heard["ui"]

    assert session.act(view.id, view.tree.nodes[0].action).text == "Goodbye"
    session.close()
    resumed = connect(user.token, store=store)
    resumed.listen()
    catch_up(resumed, user)
    assert resumed.heard["ui"] == []


def test_data_activity_is_heard(connect, server):
    user = server.user("data.activity")
    ok(user.post("/memory", text="Likes tea"))
    session = connect(user.token)
    session.listen()
    session.ask("Do I like tea?")

    assert eventually(lambda: session.heard["activity"])[0].capability == "memory.search"


def test_a_signed_key_signs_what_was_queued_too(connect, user, network, model):
    key = ok(user.post("/keys", signed=True))
    session = connect(key["token"], signing_secret=key["signingSecret"])
    assert session.report([{"type": "game.zone", "data": "café"}]).accepted == 1
    network.cut()
    assert code_of(session.report, [{"type": "game.hp", "data": 0.5}]) == "queued_offline"
    network.mend()

    assert session.flush() == 0
    session.say("Hi")
    assert all(word in model.system for word in ("café", "game.hp 0.5"))
    with pytest.raises(ValueError, match="whsec_"):
        connect(signing_secret="short")


def test_the_async_session_outlasts_a_cancelled_caller(network, user, model):
    go_on = threading.Event()
    model.will([lambda: go_on.wait(20), *calls(POTION)], says("Lit"))

    async def play():
        heard = asyncio.Queue()
        async with (
            sdk.AsyncClient(network.url, token=user.token) as client,
            layer.AsyncSession(client, tools=[HIGHLIGHT]) as session,
        ):
            session.on("tool_call", lambda call: session.answer(call.id))
            session.on("message", heard.put)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(session.say("Go"), 0.05)
            go_on.set()
            text = (await asyncio.wait_for(heard.get(), 20)).text
            await session.listen()
        return text, [task for task in asyncio.all_tasks() if "Session" in repr(task)]

    assert asyncio.run(play()) == ("Lit", [])


def test_misuse_is_refused_by_name(connect, network):
    session = connect()
    with pytest.raises(ValueError, match="'messages' is not one of message, "):
        session.on("messages", print)
    with pytest.raises(TypeError, match="use AsyncSession"):
        session.on("message", asyncio.sleep)
    with pytest.raises(TypeError, match="no option 'tool'"):
        connect(tool=[])
    with sdk.Client(network.url) as client, pytest.raises(TypeError, match="use Session"):
        layer.AsyncSession(client)


def test_a_visitor_is_paired_and_has_a_store_of_their_own(connect, server):
    owner, visitor = server.user("represent", "represent:pair"), server.user("social.message")
    store = layer.MemoryStore()
    session = connect(owner.token, visitor={"id": "v1", "name": "Vi"}, store=store)
    proof = ok(visitor.post("/friends/proofs", owner=session.hello.owner))["proof"]

    assert session.ask("Hi").text == "Echo: Hi"
    assert session.pair(proof).friend.name == visitor.name
    session.close()
    for other in ({"visitor": {"id": "v2"}}, {}):
        with pytest.raises(ValueError, match="another session"):
            connect(owner.token, store=store, **other)
    assert connect(owner.token, visitor={"id": "v1"}, store=store).id == session.id
