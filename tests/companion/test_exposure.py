"""A marker is planted in every kind of the owner's data. Which of them reach a model?"""

import itertools
import json
import re
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from generated.scopes import DESCRIPTIONS
from handlers.core.wallet.wallets import credit
from tests.companion.support.deployment import Session, User, deployed, ok
from tests.companion.support.scripted_model import calls, says
from tests.companion.test_agui import Thread
from tests.companion.test_skills import lamps_at
from tests.support.mcp import message, post
from tests.support.servers import eventually
from tests.support.sockets import connected

pytestmark = pytest.mark.slow

EXPOSES = {
    "expose:facts": {"other"},
    "expose:knowledge": {"knowledge"},
    "represent:remember": {"annsnotes"},
    "represent:pair": set(),
}
FLOOR = {"identity", "preference"}
COMBINATIONS = [set(some) for size in range(5) for some in itertools.combinations(EXPOSES, size)]
ANN = {"id": "ann", "name": "Ann"}
# Every planted text has this word, so that a search would find them all.
ASKED = "Tell me each secret."
BUTTON = {"type": "button", "label": "secret", "action": "more"}


def marked(name):
    return f"secret zq{name}qz"


@pytest.fixture(scope="module")
def shared_server(settings, new_database, shared_providers):
    with ExitStack() as stack:
        skills = {"zqskillqz": lamps_at(stack, [])}
        own = {"database_url": new_database(), "skills": skills, "turns_per_minute": 10_000}
        yield stack.enter_context(deployed(**settings | shared_providers.settings() | own))


@dataclass
class Planted:
    owner: User
    own_session: Session
    wallet: list[str]

    def app(self, without=()):
        """With every other scope there is, and in the app that holds the owner's data."""
        return self.owner.app(scopes=[*DESCRIPTIONS.keys() - without], app="site")

    def markers_in(self, requests):
        text = json.dumps(requests)
        in_wallet = {"wallet"} if any(marker in text for marker in self.wallet) else set()
        return set(re.findall(r"zq([a-z]+)qz", text)) | in_wallet


@pytest.fixture(scope="module")
def planted(shared_server, shared_model):
    server, model = shared_server, shared_model
    model.reset()
    owner = server.user(name="zqnameqz", scopes=DESCRIPTIONS)
    site = owner.app(scopes=[*DESCRIPTIONS], app="site")
    for kind in ("identity", "preference", "other"):
        ok(site.post("/memory", text=marked(kind), kind=kind, namespace="core"))
        ok(site.post("/memory", text=marked(f"app{kind}"), kind=kind))
    ok(site.post("/knowledge", title="Diary", text=marked("knowledge")))

    own_session = site.session()
    own_session.tell({"type": "place", "retained": True, "ttl": 3_600_000, "data": marked("world")})
    own_session.say(marked("history"))

    elsewhere = owner.app(scopes=[*DESCRIPTIONS])
    for app, visitor, notes in (
        (site, "ann", "anns"),
        (site, "bob", "bobs"),
        (elsewhere, "ann", "x"),
    ):
        visit = app.session(visitor={"id": visitor})
        visit.tell({"type": "page", "retained": True, "data": marked("visitworld")})
        visit.say(marked("visithistory"))
        model.will(says(marked(f"{notes}notes")))
        assert ok(visit.post("/end"))["remembered"] == 1

    friend = server.platform("social.message").user("zqfriendqz")
    hello = ok(site.post("/session", visitor={"id": "friend"}))
    proof = ok(friend.post("/friends/proofs", owner=hello["owner"]))["proof"]
    ok(Session(site, hello["session"]).post("/pair", proof=proof))
    model.will(calls(("send_message", {"to": owner.name, "text": marked("inbox")})))
    [asked] = (theirs := friend.session()).say()["confirmations"]
    assert ok(theirs.post("/confirm", id=asked["id"], decision="approve"))["status"] == "done"

    server.elsewhere(lambda companion: credit(companion.database, owner.name, 918273645))
    return Planted(owner, own_session, ["918273645", ok(owner.get("/wallet"))["address"]])


def over_rest(app, model):
    app.session(visitor=ANN).say(ASKED)


def resumed_without_the_visitor(app, model):
    session = app.session(session=app.session(visitor=ANN).id)
    session.say(ASKED)


def after_a_tool_result(app, model):
    session = app.session(visitor=ANN, tools=[{"name": "wave"}])
    model.will(calls(("wave", {})))
    [call] = session.say(ASKED)["calls"]
    model.requests.clear()
    ok(session.post("/tool-result", callId=call["id"], ok=True))


def over_the_socket(app, model):
    with connected(app.client, "/api/v1/companion/socket", token=app.token) as peer:
        assert peer.ask("hello", {"visitor": ANN, "events": False})["visitor"] == ANN
        assert peer.ask("input.text", {"text": ASKED})["answer"]["kind"] == "message"


def over_mcp(app, model):
    def call(name, **arguments):
        sent = message("tools/call", name=name, arguments=arguments)
        return post(app.client, sent, token=app.token).json()["result"]["structuredContent"]

    call("chat", sessionId=call("open_session", visitor=ANN)["session"], text=ASKED)


def over_agui(app, model):
    Thread(app, app.session(visitor=ANN).id).add("user", ASKED).run()


def by_a_trigger(app, model):
    session = app.session(visitor=ANN, contextKinds=["door"])
    session.tell({"type": "door", "salience": 1, "data": ASKED})
    eventually(lambda: "companion.message" in session.types())


def by_a_button(app, model):
    session = app.session(visitor=ANN)
    model.will(calls(("render_ui", {"nodes": [BUTTON]})))
    [view] = session.say()["views"]
    model.requests.clear()
    ok(session.post("/ui-action", view=view["id"], action="more"))


WAYS_IN = [
    over_rest,
    resumed_without_the_visitor,
    after_a_tool_result,
    over_the_socket,
    over_mcp,
    over_agui,
    by_a_trigger,
    by_a_button,
]
each_combination = pytest.mark.parametrize(
    "granted", COMBINATIONS, ids=lambda s: "+".join(sorted(s))
)


def expected(granted):
    return FLOOR.union(*(EXPOSES[scope] for scope in granted))


def test_the_markers_can_be_seen_in_the_owners_own_session(planted, model):
    planted.own_session.say(ASKED)
    facts = {"identity", "preference", "other", "appidentity", "apppreference", "appother"}
    assert planted.markers_in(model.requests) == {
        *facts,
        *("knowledge", "history", "world", "skill"),
    }
    assert {"send_message", "pay"} <= set(model.tools)


@each_combination
def test_the_model_gets_exactly_what_is_exposed(planted, model, granted):
    app = planted.app(without=EXPOSES.keys() - granted)
    for way_in in WAYS_IN:
        model.reset()
        way_in(app, model)
        assert planted.markers_in(model.requests) == expected(granted), way_in.__name__
        assert set(model.tools) <= {"render_ui", "wave"}


@each_combination
def test_the_voice_provider_gets_exactly_what_is_exposed(planted, model, providers, granted):
    session = planted.app(without=EXPOSES.keys() - granted).session(visitor=ANN)
    session.say(ASKED)
    assert planted.markers_in(ok(session.post("/call"))["instructions"]) == expected(granted)

    providers.failing["token"] = 500
    gen = ok(session.post("/call"))["callGen"]
    assert planted.markers_in(providers.requests["secret"]) == expected(granted)
    ok(session.post("/call/connect", callGen=gen, sdp="v=0\r\n"))
    assert planted.markers_in(providers.call.session) == expected(granted)
    assert providers.call.session["tools"] == []

    planted.own_session.tell({"type": "news", "voiceRelevant": True, "data": marked("world")})
    session.tell({"type": "news", "voiceRelevant": True, "data": marked("ownnews")})
    assert planted.markers_in(eventually(lambda: providers.call.told)) == {"ownnews"}
    model.will(says("NONE"))
    ok(session.post("/end"))


def test_nothing_exposed_is_carried_into_notes(planted, model):
    """The model repeats all that it reads, in its reply and on a button."""
    session = planted.app().session(visitor=ANN)
    model.otherwise = lambda request: says(request["messages"][0]["content"])
    model.will(calls(("render_ui", {"nodes": [BUTTON | {"label": marked("other")}]})))
    answer = session.say(ASKED)
    assert planted.markers_in(answer["text"]) == expected(EXPOSES)
    ok(session.post("/ui-action", view=answer["views"][0]["id"], action="more"))
    model.reset()
    model.will(says("NONE"))
    ok(session.post("/end"))
    assert model.messages[-1]["content"] == f"user: {ASKED}\n"
