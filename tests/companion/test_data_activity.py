import asyncio
import json
import uuid
from contextlib import ExitStack

import pytest

from handlers.core import clock
from handlers.core.memory import facts
from handlers.storage.tables import confirmations
from tests.companion.support.deployment import Platform, Session, deployed, ok
from tests.companion.test_operating import command
from tests.companion.test_skills import ask, lamps_at

pytestmark = pytest.mark.slow

MEMORY = ("memory.search", "ok")


@pytest.fixture(scope="module")
def shared_server(settings, new_database, shared_providers):
    settings = settings | shared_providers.settings() | {"database_url": new_database()}
    with ExitStack() as stack:
        yield stack.enter_context(deployed(**settings, skills={"lamps": lamps_at(stack, [])}))


@pytest.fixture
def user(server):
    return server.platform("data.activity", "skills.execute").user("member")


def payloads(session):
    return [event["payload"] for event in session.events() if event["type"] == "data.activity"]


def logged(session):
    return [(payload["capability"], payload["outcome"]) for payload in payloads(session)]


def test_a_search_is_logged_without_its_data(user, session, model):
    ok(user.post("/memory", text="Likes marker tea"))
    session.say("Which marker tea?", id="one")
    session.say("Which marker tea?", id="one")

    assert "Likes marker tea" in model.system
    assert session.types() == ["data.activity", "companion.message"]
    assert logged(session) == [MEMORY]
    assert payloads(session)[0].keys() == {"capability", "outcome", "durationMs"}


def test_a_search_of_knowledge_is_logged(server, model):
    user = server.user("data.activity", "memory.read:core", "memory.write:core")
    ok(user.post("/knowledge", title="Tea", text="Marker tea brews for three minutes."))
    session = user.session()
    session.say("How long does marker tea brew?")

    assert "three minutes" in model.system
    assert logged(session) == [MEMORY, ("knowledge.search", "ok")]


def test_a_search_that_is_not_allowed_is_not_logged(server):
    session = server.user(scopes=["chat", "events.subscribe", "data.activity"]).session()
    session.say()

    assert logged(session) == []


def test_a_failed_search_is_logged(session, monkeypatch):
    async def broken(*_):
        raise RuntimeError("marker")

    monkeypatch.setattr(facts, "recall", broken)

    assert session.post("/input", text="Hello").status_code == 500
    assert logged(session) == [("memory.search", "failed")]
    assert "marker" not in json.dumps(session.events())


def test_a_call_logs_its_searches(session, providers):
    ok(session.post("/call"))

    assert logged(session) == [MEMORY]


@pytest.mark.parametrize(
    ("room", "decision", "outcomes"),
    [("hall", "approve", ["ok"]), ("cellar", "approve", ["failed"]), ("hall", "deny", [])],
)
def test_a_skill_is_logged_when_it_has_run(session, model, room, decision, outcomes):
    ok(session.post("/confirm", id=ask(session, model, room), decision=decision))

    assert logged(session) == [MEMORY, *(("skill:lamps.switch", outcome) for outcome in outcomes)]
    assert room not in json.dumps(payloads(session))


def test_a_skill_whose_worker_died_is_logged_once(server, session, model):
    asked = ask(session, model)

    async def recover(companion):
        orphan = confirmations.update().where(confirmations.c.id == asked)
        async with companion.database.write() as tx:
            await tx.run(orphan.values(state="approved", deadline=clock.now() - 1))
        await asyncio.gather(companion.confirmations.recover(), companion.confirmations.recover())

    server.elsewhere(recover)

    assert payloads(session)[1:] == [{"capability": "skill:lamps.switch", "outcome": "failed"}]


def test_only_a_token_with_the_scope_logs_it_or_reads_it(server):
    owner = server.user("data.activity")
    scopes = ["chat", "events.subscribe", "memory.read:app", "data.activity"]
    session = owner.app(app="shared", scopes=scopes).session()
    plain = Session(owner.app(app="shared"), session.id)
    session.say()
    plain.say()

    assert logged(session) == [MEMORY]
    assert [event["seq"] for event in plain.events()] == [2, 3]


def test_a_skill_is_not_logged_without_the_scope(server, model):
    session = server.platform("skills.execute").user("member").session()
    ok(session.post("/confirm", id=ask(session, model), decision="approve"))

    assert [event["seq"] for event in session.events()] == [1, 2, 3]


@pytest.mark.parametrize(("flag", "scope"), [("--data", "data.activity"), ("--genui", "ui.render")])
def test_a_templates_flag_grants_its_scope(server, flag, scope):
    name, url = uuid.uuid4().hex, server.settings["database_url"]
    command("agent", "--name", name, flag, database_url=url)
    secret = command("secret", "--agent", name, database_url=url).stdout.strip()
    scopes = ok(Platform(server.client, secret).mint("member"))["scopes"]

    assert {"data.activity", "ui.render"}.intersection(scopes) == {scope}
