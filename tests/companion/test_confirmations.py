import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from handlers.core import clock
from handlers.core.confirmations import Decision
from tests.companion.support.deployment import deployed, ok, refusal
from tests.companion.support.scripted_model import ask_to_send, calls


@pytest.fixture
def platform(server):
    return server.platform("social.message")


@pytest.fixture
def recipient(platform):
    return platform.user("recipient")


@pytest.fixture
def session(platform):
    return platform.user("member").session()


def inbox(user):
    return [(each["sender"], each["text"]) for each in ok(user.get("/inbox"))["messages"]]


def test_an_action_waits_for_approval(session, model, recipient):
    asked = ask_to_send(session, model)
    [pending] = ok(session.get("/confirm"))["pending"]

    assert (pending["id"], pending["summary"]) == (asked, "Send 'recipient' this message: Lunch?")
    assert session.events()[0]["payload"] == pending
    assert inbox(recipient) == []
    resolution = ok(session.post("/confirm", id=asked, decision="approve"))
    assert (resolution["status"], session.events()[-1]["payload"]) == ("done", resolution)
    assert inbox(recipient) == [("member", "Lunch?")]
    assert ok(session.get("/confirm"))["pending"] == []
    session.say()
    assert model.messages[-2]["content"] == resolution["outcome"]


def test_racing_approvals_run_it_once(session, model, recipient):
    asked = ask_to_send(session, model)
    with ThreadPoolExecutor(6) as pool:
        race = pool.map(lambda _: session.post("/confirm", id=asked, decision="approve"), range(6))

    assert sorted(response.status_code for response in race) == [200, *[409] * 5]
    assert len(inbox(recipient)) == session.types().count("companion.confirm_result") == 1


def test_a_denied_action_never_runs(session, model, recipient):
    asked = ask_to_send(session, model)

    assert ok(session.post("/confirm", id=asked, decision="deny"))["status"] == "denied"
    assert refusal(session.post("/confirm", id=asked, decision="approve")) == (
        409,
        "confirm_resolved",
    )
    assert inbox(recipient) == []


def test_a_confirmation_expires(session, model, travel):
    asked = ask_to_send(session, model)
    travel(15 * clock.MINUTE)

    assert refusal(session.post("/confirm", id=asked, decision="approve")) == (
        404,
        "confirm_not_found",
    )
    assert ok(session.get("/confirm"))["pending"] == []


def test_the_same_request_twice_is_one_confirmation(session, model):
    assert ask_to_send(session, model) == ask_to_send(session, model)


def test_no_token_approves_a_first_party_users_action(server, model):
    owner, friend = server.user("social.message"), server.user("social.message")
    for user in (owner, owner.app(scopes=["chat", "social.message"])):
        session = user.session()
        asked = ask_to_send(session, model, to=friend.name)
        assert refusal(session.post("/confirm", id=asked, decision="approve")) == (403, "forbidden")
    assert inbox(friend) == []

    decision = Decision(id=asked, is_approval=True)
    server.elsewhere(lambda companion: companion.confirmations.decide(session.id, decision))
    assert inbox(friend) == [(owner.name, "Lunch?")]


def test_a_platforms_user_reaches_nobody_outside_it(server, session, model):
    outsider = server.user("social.message")
    asked = ask_to_send(session, model, to=outsider.name)

    assert ok(session.post("/confirm", id=asked, decision="approve"))["status"] == "failed"
    assert inbox(outsider) == []


def test_without_its_scope_the_action_is_not_offered_or_filed(user, model):
    session = user.session()
    model.will(calls(("send_message", {"to": "recipient", "text": "Lunch?"})))

    assert "confirmations" not in session.say()
    assert model.tools == []


@pytest.mark.parametrize(
    "args",
    [
        '{"to": "recipient"}',
        "{oops",
        "[]",
        '{"to": "\\ud800", "text": "a"}',
        pytest.param('{"to": "a", "text": "a", "x": ' + "[" * 400 + "]" * 400 + "}", id="deep"),
    ],
)
def test_bad_arguments_go_back_to_the_model(session, model, args):
    model.will(calls(("send_message", args)))

    assert "Invalid arguments" in session.say()["text"]
    assert ok(session.get("/confirm"))["pending"] == []


def die_while_performing(server, session, asked, *, after_the_effect):
    async def work(companion):
        action = companion.inboxes.action

        async def perform(approval):
            if after_the_effect:
                await action.perform(approval)
            raise asyncio.CancelledError

        companion.actions[:] = [replace(action, perform=perform)]
        await companion.confirmations.decide(session.id, Decision(id=asked, is_approval=True))

    with pytest.raises(asyncio.CancelledError):
        server.elsewhere(work)


@pytest.mark.parametrize("after_the_effect", [False, True])
def test_an_approval_outlives_its_worker(
    server, session, model, recipient, travel, after_the_effect
):
    die_while_performing(
        server, session, ask_to_send(session, model), after_the_effect=after_the_effect
    )
    travel(clock.MINUTE)
    server.elsewhere(lambda companion: companion.confirmations.recover())

    assert session.events(cursor=2, wait=30)[0]["payload"]["status"] == "done"
    assert inbox(recipient) == [("member", "Lunch?")]


def test_an_action_that_is_not_idempotent_is_never_run_again(new_database, settings, model, travel):
    with deployed(**settings | {"database_url": new_database()}) as server:
        session = server.platform("social.message").user("member").session()
        die_while_performing(server, session, ask_to_send(session, model), after_the_effect=False)
    travel(clock.MINUTE)

    async def recover(companion):
        companion.actions[:] = [replace(companion.actions[0], is_idempotent=False)]
        await companion.confirmations.recover()
        caller = await companion.tokens.authenticate(session.token)
        return (await companion.events.poll(caller, session.id, 2, 0)).events

    [event] = server.elsewhere(recover)
    assert (event.payload.status, "may or may not" in event.payload.outcome) == ("failed", True)
