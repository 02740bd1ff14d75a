"""The TypeScript session layer against a real server. The scenarios are in the .mjs files."""

import json

import pytest
import yaml

from handlers.storage.tables import events
from tests.companion.support.typescript_session import obey, run_node, run_scenario, scenarios
from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.slow

SCOPES = ("ui.render", "data.activity", "social.message", "represent", "represent:pair")
CONVERSATION, OUTAGES, CALLS = (
    f"typescript_session/{name}.mjs" for name in ("conversation", "outages", "calls")
)


@pytest.fixture(autouse=True)
def obedient_model(model):
    model.otherwise = obey


def access(server, *scopes):
    return {"url": str(server.client.base_url), "token": server.user(*scopes).token}


@pytest.fixture(scope="module")
def given(voiced):
    server = voiced["elevenlabs"]
    friend = server.user("social.message")
    return access(server, *SCOPES) | {"friend": {"name": friend.name, "token": friend.token}}


@pytest.fixture
def aged(voiced):
    """A session whose first event is no longer kept."""
    server = voiced["elevenlabs"]
    session = server.user().session()
    for text in ("gone", "kept"):
        session.say(text)

    async def prune(companion):
        async with companion.database.write() as tx:
            await tx.run(events.delete().where(events.c.session_id == session.id, events.c.seq < 2))

    server.elsewhere(prune)
    return {"session": session.id, "token": session.token}


@pytest.mark.parametrize("name", scenarios(CONVERSATION))
def test_a_conversation(package, given, name):
    run_scenario(package, CONVERSATION, name, **given)


@pytest.mark.parametrize("name", scenarios(OUTAGES))
def test_an_outage(package, given, request, name):
    aged = request.getfixturevalue("aged") if "AgedOut" in name else None
    run_scenario(package, OUTAGES, name, **given, aged=aged)


@pytest.mark.parametrize("name", scenarios(CALLS))
def test_a_call(package, voiced, providers, name):
    (server,) = (server for provider, server in voiced.items() if name.startswith(provider))
    if "NoSideband" in name:
        providers.failing["sideband"] = 403
    run_scenario(package, CALLS, name, **access(server))


def test_every_sdk_code_is_raised(package, given, providers):
    registered = yaml.safe_load((REPOSITORY / "spec/errors.yaml").read_text("utf-8"))["sdk"]

    seen = json.loads(run_node(package, "session_codes.mjs", **given))

    assert seen == {code: code for code in registered}
