"""The service's own routes, its command line and its start-up."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner

from generated import errors
from handlers.__main__ import main
from handlers.config import BadSetting, Config
from handlers.storage.database import Database, engine_for
from handlers.storage.tables import metadata
from tests.companion.support.deployment import Platform, environment, ok, refusal
from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.slow


def command(*arguments, **settings):
    return CliRunner().invoke(main, arguments, env=environment(**settings))


@pytest.mark.parametrize("prefix", ["/api/v1", "/api"])
def test_the_service_describes_itself_to_any_origin(server, prefix):
    version = server.client.get(f"{prefix}/version", headers={"Origin": "https://game.example"})
    document = server.client.get(f"{prefix}/companion/openapi.json").json()

    assert ok(version)["server_version"] == version.headers["Companion-Server-Version"]
    assert document["info"]["version"] == version.headers["X-Pouchy-Api-Version"]
    assert "X-Pouchy-Api-Version" in version.headers["Access-Control-Expose-Headers"]
    assert ok(server.client.get(f"{prefix}/ping")) == ok(server.client.get(f"{prefix}/health"))


def test_the_commands_set_up_a_platform(server, settings):
    command("agent", "--name", "shop", "--scopes", "ui.render, social.message", **settings)
    secret = command("secret", "--agent", "shop", **settings).stdout.strip()
    platform = Platform(server.client, secret)

    assert {"chat", "ui.render", "social.message"} <= set(ok(platform.mint("member"))["scopes"])
    server.elsewhere(lambda companion: companion.templates.replace_secret("shop"))
    assert refusal(platform.mint("member")) == (401, "invalid_token")


def test_one_command_signs_a_first_user_in(server, settings):
    port = str(server.client.base_url.port)
    link = command("sign-in", "--user", "first", "--port", port, **settings).stdout.strip()

    assert "Sign in as <bdi>first</bdi>" in server.client.get(link).text


def test_a_misspelt_scope_is_named():
    result = command("key", "--user", "member", "--scopes", "chat,chta")

    assert (result.exit_code, result.stdout) == (2, "")
    assert "chta is not among" in result.stderr


@pytest.mark.stress
def test_processes_that_start_together_migrate_once(new_database):
    mint = [sys.executable, "-m", "handlers", "key", "--user", "member"]
    options = {"cwd": REPOSITORY, "env": environment(database_url=new_database()), "text": True}
    with ThreadPoolExecutor() as pool:
        tokens = list(pool.map(lambda _: subprocess.check_output(mint, **options), range(4)))

    assert [token[:5] for token in tokens] == ["pchy_"] * 4


def test_a_database_that_cannot_be_opened_is_named(tmp_path):
    result = command("key", "--user", "member", database_url=f"sqlite:///{tmp_path}")

    assert (result.exit_code, result.stdout) == (1, "")
    assert "COMPANION_DATABASE_URL cannot be used: unable to open" in result.stderr


def test_the_migrations_make_the_tables_that_the_code_expects(server, settings):
    found = []

    def compare(connection):
        found.extend(compare_metadata(MigrationContext.configure(connection), metadata))

    asyncio.run(engine_for(settings["database_url"], 10).migrate(compare))

    # The tables are declared for both databases, and these indexes are PostgreSQL's alone.
    gin = ["ix_fact_postings_keys", "ix_passage_postings_keys"]
    only_migrated = [] if settings["database_url"].startswith("sqlite") else gin
    assert sorted(change[-1].name for change in found) == only_migrated


def test_importing_the_app_opens_nothing(tmp_path):
    env = environment() | {"PYTHONPATH": str(REPOSITORY)}
    subprocess.run([sys.executable, "-c", "import handlers.app"], cwd=tmp_path, env=env, check=True)

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COMPANION_DATABASE_URL", "mysql://member:hunter2@db/companion"),
        ("COMPANION_DATABASE_URL", "hunter2"),
        ("COMPANION_DATABASE_URL", "sqlite://"),
        ("COMPANION_MODEL_URL", "localhost:11434"),
        ("COMPANION_PUBLIC_URL", "companion.example"),
        ("COMPANION_PUBLIC_URL", "http://companion.example"),
        ("COMPANION_PUBLIC_URL", "https://companion.example/api"),
        ("COMPANION_PUBLIC_URL", "https://192.0.2.1"),
        ("COMPANION_SKILLS", "{hunter2"),
        ("COMPANION_SKILLS", '{"shop": {"headers": {"Authorization": "hunter2"}}}'),
        ("COMPANION_TURNS_PER_DAY", "many"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadSetting, match=name) as error:
        Database(Config.from_environment(), errors.Unavailable)

    assert "hunter2" not in str(error.value)
