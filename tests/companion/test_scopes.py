"""Each registered scope decides something: a token with every other scope cannot do it."""

from contextlib import ExitStack

import pytest

from generated.scopes import Scope
from tests.companion.support.deployment import Session, User, deployed, ok, refusal
from tests.companion.support.real_values import VIEW
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.upstreams import upstreams
from tests.companion.support.wallets import wallet
from tests.companion.test_skills import lamps_at

VISITOR = {"id": "ann"}
SECRET = "The spare key is under the mat."


@pytest.fixture(scope="module")
def shared_server(settings, shared_providers):
    with ExitStack() as stack:
        others = shared_providers.settings() | stack.enter_context(upstreams()).settings
        skills = {"lamps": lamps_at(stack, [])}
        yield stack.enter_context(deployed(**settings, **others, skills=skills))


def is_allowed(response):
    """Any refusal but for a scope is a fault in the case."""
    if not response.is_success:
        assert refusal(response) == (403, "missing_scope")
    return response.is_success


class Trial:
    """`owner` has every scope, and sets the scene. `app` is a key of the same app, under trial."""

    def __init__(self, server, model, scopes):
        self.server, self.model = server, model
        self.owner = server.user(scopes=Scope)
        self.twin = self.owner.app(scopes=[*Scope], app="trial")
        self.app = self.owner.app(scopes=scopes, app="trial")

    def may(self, method, path, **body):
        return is_allowed(self.app.request(method, path, json=body or None))

    def may_in_session(self, path, **body):
        return is_allowed(self.app.session().post(path, **body))

    def answer_to(self, tool, args):
        self.model.will(calls((tool, args)))
        return self.app.session().say()

    def finds_a_fact(self, namespace):
        ok(self.twin.post("/memory", text=SECRET, namespace=namespace))
        return SECRET in self.app.facts()

    def tells_a_visitor(self, path, **body):
        ok(self.owner.post(path, text=SECRET, **body))
        self.app.session(visitor=VISITOR).say("Where is the spare key?")
        return SECRET in str(self.model.messages)

    def logs_activity(self):
        session = self.app.session()
        session.say()
        return "data.activity" in session.types()

    def asks_to_pay(self):
        address = wallet(self.server.user("wallet.read"))["address"]
        return "confirmations" in self.answer_to("pay", {"to": address, "amount": 1})

    def pairs(self):
        hello = ok(self.app.post("/session", visitor=VISITOR))
        visitor = self.server.user("social.message")
        proof = ok(visitor.post("/friends/proofs", owner=hello["owner"]))["proof"]
        return is_allowed(Session(self.app, hello["session"]).post("/pair", proof=proof))

    def remembers_a_visitor(self):
        visit = self.app.session(visitor=VISITOR)
        visit.say()
        self.model.will(says(SECRET))
        ok(visit.post("/end"))
        return SECRET in self.twin.get("/visitor-notes").text

    def at(self, base):
        return User(self.app.client, self.app.token, base=base)

    def reaches_a_provider(self):
        status = self.at("/openai/v1").post("/chat/completions", model="m").status_code
        return {200: True, 403: False}[status]


CASES = {
    "chat": lambda trial: trial.may_in_session("/input", text="Hi"),
    "voice": lambda trial: is_allowed(trial.at("/api/v1").post("/tts", text="Hi")),
    "call": lambda trial: trial.may_in_session("/call"),
    "files": lambda trial: trial.may_in_session(
        "/input", text="Look", images=["data:image/png;base64,aGVsbG8="]
    ),
    "events.subscribe": lambda trial: is_allowed(trial.app.session().poll()),
    "worldstate.write": lambda trial: trial.may_in_session("/context", events=[{"type": "a"}]),
    "ui.render": lambda trial: "views" in trial.answer_to("render_ui", VIEW),
    "data.activity": Trial.logs_activity,
    "chat.instructions": lambda trial: trial.may_in_session("/input", text="Hi", instructions="Hm"),
    "memory.read:app": lambda trial: trial.finds_a_fact("app"),
    "memory.write:app": lambda trial: trial.may("POST", "/memory", text="Tea", namespace="app"),
    "memory.read:core": lambda trial: trial.finds_a_fact("core"),
    "memory.write:core": lambda trial: trial.may("POST", "/memory", text="Tea", namespace="core"),
    "skills.execute": lambda trial: (
        "confirmations" in trial.answer_to("lamps_switch", {"room": "hall"})
    ),
    "wallet.read": lambda trial: trial.may("GET", "/wallet"),
    "wallet.spend": Trial.asks_to_pay,
    "social.message": lambda trial: trial.may("GET", "/inbox"),
    "represent": lambda trial: trial.may("POST", "/session", visitor=VISITOR),
    "expose:knowledge": lambda trial: trial.tells_a_visitor("/knowledge", title="Keys"),
    "expose:facts": lambda trial: trial.tells_a_visitor("/memory", namespace="core", kind="other"),
    "represent:pair": Trial.pairs,
    "represent:remember": Trial.remembers_a_visitor,
    "gateway": Trial.reaches_a_provider,
}


def test_every_registered_scope_has_a_case():
    assert CASES.keys() == set(Scope)


@pytest.mark.slow
@pytest.mark.parametrize("scope", CASES)
def test_a_token_can_do_it_with_the_scope_and_not_without(server, model, providers, scope):
    assert CASES[scope](Trial(server, model, [*Scope]))
    model.reset()
    assert not CASES[scope](Trial(server, model, [other for other in Scope if other != scope]))
