"""Every registered code, and the walls between users and between apps."""

import json

import pytest
import yaml

from generated.scopes import Scope
from tests.companion.support.deployment import Session, User, deployed, ok, refusal
from tests.companion.support.scripted_model import calls
from tests.support.projects import REPOSITORY

SEND = ("send_message", {"to": "recipient", "text": "Lunch?"})


def test_every_registered_code_can_be_provoked(settings, model):
    registry = yaml.safe_load((REPOSITORY / "spec/errors.yaml").read_text())["http"]
    with deployed(**settings, turns_per_minute=2, turns_per_month=2) as server:
        member = server.platform("social.message").user("member")
        idle, paused = member.session(), member.session(tools=[{"name": "jump"}])
        model.will(calls(SEND, ("jump", {})))
        paused.say()
        [asked] = ok(paused.get("/confirm"))["pending"]
        paused.post("/confirm", id=asked["id"], decision="deny")
        idle.say()
        hasty = server.user().session()
        model.will(500, 500)
        responses = [
            server.client.post("/api/v1/companion/session"),
            User(server.client, "pchy_unknown").post("/session"),
            server.user(scopes=[]).get("/memory"),
            idle.post("/input"),
            member.post("/session", session="sess_unknown"),
            paused.post("/input", text="Hi"),
            idle.post("/tool-result", callId="tc_unknown"),
            paused.post("/tool-result", callId="tc_unknown"),
            member.post("/memory", text="x" * 2**20),
            member.get("/keys"),
            idle.post("/confirm", id="cfm_unknown", decision="deny"),
            paused.post("/confirm", id=asked["id"], decision="deny"),
            idle.post("/input", text="Hi"),
            member.delete("/memory/fact_unknown"),
            server.user().app(signed=True).session().post("/context", events=[]),
            *(hasty.post("/input", text="Hi") for _ in range(3)),
        ]

    step_up = {"step_up_required", "step_up_failed"}
    expected = {(entry["status"], code) for code, entry in registry.items() if code not in step_up}
    assert set(map(refusal, responses)) == expected
    for response in responses:
        assert response.headers["X-Pouchy-Api-Version"] == "1.0.0"
        assert response.headers["Companion-Server-Version"]


@pytest.mark.parametrize("stranger", ["another user", "another app", "the same platform"])
def test_what_is_not_yours_does_not_exist(server, model, stranger):
    platform, owner = server.platform("social.message"), server.user(scopes=Scope)
    member, outsider = {
        "another user": (owner, server.user(scopes=Scope)),
        "another app": (owner.app(scopes=list(Scope)), owner.app(scopes=list(Scope))),
        "the same platform": (platform.user("member"), platform.user("outsider")),
    }[stranger]
    session = member.session(tools=[{"name": "jump"}])
    model.will(calls(SEND, ("jump", {})))
    call = session.say("A secret", id="one")["calls"][0]["id"]
    asked = ok(session.get("/confirm"))["pending"][0]["id"]
    fact = ok(member.post("/memory", text="A secret"))["facts"][0]["id"]
    before, own = session.events(), outsider.session()

    def attempts(session_id, call, asked, fact):
        target = Session(outsider, session_id)
        return [
            outsider.post("/session", session=session_id),
            target.post("/input", text="Hi", id="one"),
            target.post("/tool-result", callId=call),
            target.post("/context", events=[]),
            target.poll(),
            target.get("/events"),
            target.get("/confirm"),
            target.post("/confirm", id=asked, decision="deny"),
            target.post("/end"),
            own.post("/tool-result", callId=call),
            own.post("/confirm", id=asked, decision="deny"),
            outsider.delete(f"/memory/{fact}"),
        ]

    real, imagined = attempts(session.id, call, asked, fact), attempts("a", "b", "c", "d")
    assert [refusal(each) for each in real] == [refusal(each) for each in imagined]
    assert [each.text for each in real] == [each.text for each in imagined]
    assert outsider.facts() == outsider.facts(q="secret") == []
    own.say("Any secret?", id="one")
    assert "A secret" not in json.dumps(model.messages)
    assert (session.events(), member.facts()) == (before, ["A secret"])


def test_a_user_cannot_see_or_revoke_anothers_key(server, user):
    key, outsider = ok(user.post("/keys"))["key"], server.user()

    assert refusal(outsider.delete(f"/keys/{key['id']}")) == (404, "not_found")
    assert key not in ok(outsider.get("/keys"))["keys"]
    assert key in ok(user.get("/keys"))["keys"]
