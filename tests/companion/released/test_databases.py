"""A database that the last release wrote opens whole."""

import json
from pathlib import Path

import pytest
import sqlalchemy
from cryptography.hazmat.primitives.asymmetric import ec

from tests.companion.support.accounts import Passkey, Person
from tests.companion.support.deployment import Platform, Session, User, deployed, ok
from tests.support.commands import run

pytestmark = pytest.mark.released


def row_counts(url):
    url = url.replace("postgresql:", "postgresql+psycopg:")
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        return {
            table: connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()
            for table in sqlalchemy.inspect(connection).get_table_names()
        }


def without_additions(new, old):
    """Today's answer may have fields that the release's lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in new.keys() & old.keys()}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


@pytest.fixture(scope="module")
def stored(release, settings, new_database):
    url, script = new_database(), Path(__file__).with_name("fill_database.py")
    printed = run(release.python, script, url, cwd=release.root, PYTHONPATH=str(release.root))
    return json.loads(printed) | {"url": url, "rows": row_counts(url)}


@pytest.fixture(scope="module")
def shared_server(stored, settings):
    with deployed(**settings | {"database_url": stored["url"]}) as server:
        yield server


def test_every_row_is_kept_and_read_back(server, stored):
    rows = row_counts(stored["url"])

    assert [table for table, count in stored["rows"].items() if rows.get(table, 0) < count] == []
    for token, path, answer in stored["reads"]:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        assert without_additions(ok(server.client.get(path, headers=headers)), answer) == answer


def test_a_conversation_goes_on(server, stored, model):
    Session(User(server.client, stored["owner"]), stored["chat"]).say("And my dog?")

    assert [message["content"] for message in model.messages[1:3]] == [
        "Remember the lighthouse",
        "Good morning",
    ]
    assert "Žofka" in model.system
    assert 'game.player.hp {"hp":80}' in model.system


def test_keys_secrets_and_grants_are_still_good(server, stored, model):
    User(server.client, stored["key"]).session()
    Platform(server.client, stored["secret"]).user("newcomer").session().say()
    form = {"grant_type": "refresh_token", **stored["refresh"]}
    tokens = server.client.post("/oauth/token", data=form).json()

    assert "A patient librarian" in model.system
    assert User(server.client, tokens["access_token"]).post("/session").status_code == 200


def test_a_passkey_approves_what_was_left_waiting(server, stored):
    person, (name, secret) = Person(server, stored["person"]), stored["passkey"]
    passkey = Passkey(person.origin)
    passkey.id, passkey.key = bytes.fromhex(name), ec.derive_private_key(secret, ec.SECP256R1())

    ok(person.approve(stored["confirmation"], passkey))

    [message] = ok(User(server.client, stored["owner"]).get("/inbox"))["messages"]
    assert message["text"] == "Lunch? 🍜"
