import asyncio
import gzip
import json
import re
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.oauth import BearerAuth
from standardwebhooks import Webhook

from apivow.runtime import new_webhook_secret
from handlers.__main__ import main
from handlers.core.world.world_state import WorldEvent
from tests.companion.support.deployment import User, environment, ok, refusal
from tests.companion.test_agui import Thread
from tests.support.projects import REPOSITORY
from tests.support.sockets import Json, connected

pytestmark = pytest.mark.slow

WON = {"type": "game.won", "data": "é"}
BATCH = json.dumps({"events": [WON]}, indent=3)


@pytest.fixture
def key(user):
    return ok(user.post("/keys", signed=True))


@pytest.fixture
def app(user, key):
    return User(user.client, key["token"])


@pytest.fixture
def session(app):
    return app.session()


def signed(secret, body=BATCH, minutes=0):
    request_id, time = uuid.uuid4().hex, datetime.now(UTC) + timedelta(minutes=minutes)
    return {
        "webhook-id": request_id,
        "webhook-timestamp": str(int(time.timestamp())),
        "webhook-signature": Webhook(secret).sign(request_id, time, body),
    }


def send(session, headers, body=BATCH, media_type="application/json"):
    return session.request("POST", "/context", {"Content-Type": media_type} | headers, content=body)


def known(session, model):
    session.say()
    return model.system.partition("happening")[2]


def test_the_secret_is_shown_once(user, key):
    listed = user.get("/keys")

    assert [key["signed"] for key in ok(listed)["keys"]] == [False, True]
    assert key["signingSecret"] not in listed.text
    assert "signingSecret" not in ok(user.post("/keys"))


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", BATCH),
        ("application/json", BATCH + " " * 900_000),
        ("application/cloudevents+json", json.dumps(WON, ensure_ascii=False)),
        ("application/cloudevents-batch+json", json.dumps([WON])),
    ],
    ids=["batch", "large", "structured", "array"],
)
def test_a_signed_request_counts_once_in_any_session(app, key, session, model, media_type, body):
    headers, other = signed(key["signingSecret"], body), app.session()
    answers = [ok(send(to, headers, body, media_type)) for to in (session, session, other)]

    assert [answer["duplicates"] for answer in answers] == [0, 1, 1]
    assert "game.won" in known(session, model)
    assert not known(other, model)


def test_what_is_signed_is_the_body_before_gzip(key, session):
    headers = signed(key["signingSecret"]) | {"Content-Encoding": "gzip"}

    assert ok(send(session, headers, gzip.compress(BATCH.encode())))["accepted"] == 1


def test_a_refused_request_can_be_sent_again(app, key, session):
    headers, gone = signed(key["signingSecret"]), app.session()
    gone.base += "0"

    assert refusal(send(gone, headers)) == (404, "session_not_found")
    assert ok(send(session, headers))["duplicates"] == 0


def test_copies_that_share_a_transaction_count_once(server, key, session):
    async def together(companion):
        caller, event = await companion.tokens.authenticate(key["token"]), WorldEvent(type="won")
        copies = (
            companion.world.ingest(caller, session.id, [event], key["key"]["id"]) for _ in range(8)
        )
        return await asyncio.gather(*copies)

    assert sorted(server.elsewhere(together)) == [0] + [1] * 7


def test_a_bad_signature_changes_nothing(key, session, model):
    secret = key["signingSecret"]
    for headers, cause in [
        ({}, "missing"),
        (signed(new_webhook_secret()), "No signature matches"),
        (signed(secret, BATCH + " "), "No signature matches"),
        (signed(secret) | {"webhook-id": "another"}, "No signature matches"),
        (signed(secret) | {"webhook-timestamp": "soon"}, "malformed"),
        (signed(secret, minutes=-6), "300 seconds"),
        (signed(secret, minutes=6), "300 seconds"),
    ]:
        response = send(session, headers)
        assert refusal(response) == (401, "invalid_signature")
        assert cause in response.json()["error"]

    assert not known(session, model)


def test_every_other_way_in_is_closed(server, app, key, session, model):
    async def over_mcp():
        async with Client(f"{server.client.base_url}/mcp", auth=BearerAuth(app.token)) as mcp:
            arguments = {"sessionId": session.id, "events": [WON]}
            return await mcp.call_tool("update_world_state", arguments)

    binary = signed(key["signingSecret"]) | {"ce-specversion": "1.0", "ce-type": "game.won"}
    thread = Thread(app, session.id).add("user", "Hello")
    context = [{"description": "game.won", "value": "yes"}]
    for response in (send(session, binary), thread.post(state=WON), thread.post(context=context)):
        assert refusal(response) == (403, "forbidden")
    assert "only to /context" in asyncio.run(over_mcp()).content[0].text
    with connected(server.client, "/api/v1/companion/socket", Json("companion.v1.json")) as peer:
        peer.ask("hello", {"token": app.token, "session": session.id})
        assert peer.ask("context.event", WON)["code"] == "forbidden"

    assert not known(session, model)


def test_a_signed_token_of_the_users_own_makes_no_key_that_writes(server, settings):
    arguments = ["key", "--user", uuid.uuid4().hex, "--signed"]
    token, secret = CliRunner().invoke(main, arguments, env=environment(**settings)).stdout.split()
    owner = User(server.client, token)

    assert refusal(send(owner.session(), {})) == (401, "invalid_signature")
    ok(send(owner.session(), signed(secret)))
    for asked in ({}, {"signed": True}):
        assert "worldstate.write" not in ok(owner.post("/keys", **asked))["key"]["scopes"]
        assert owner.post("/keys", scopes=["worldstate.write"], **asked).status_code == 403


def test_the_manuals_python_signs(server, key):
    page = (REPOSITORY / "docs/companion/signed-world-state.md").read_text()
    given = environment(
        url=server.client.base_url, token=key["token"], signing_secret=key["signingSecret"]
    )
    given["PYTHONPATH"] = str(REPOSITORY / "generated/sdk/v1/python")
    command = [sys.executable, "-c", re.search("```python(.*?)```", page, re.DOTALL)[1]]

    assert subprocess.check_output(command, env=given, text=True, timeout=60) == "1\n"
