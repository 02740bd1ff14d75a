"""The service's own routes, its command line and its start-up."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from handlers.config import BadSetting, Config
from handlers.storage.database import Database
from handlers.storage.engines import engine_for
from handlers.storage.tables import metadata
from tests.support.companion import Platform, environment, ok, refusal
from tests.support.projects import REPOSITORY


def command(*arguments, **settings):
    return subprocess.run(
        [sys.executable, "-m", "handlers", *arguments],
        cwd=REPOSITORY,
        env=environment(**settings),
        capture_output=True,
        text=True,
        check=False,
    )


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

    assert {"chat", "ui.render", "social.message"} <= set(ok(platform.mint("ada"))["scopes"])
    server.elsewhere(lambda companion: companion.templates.replace_secret("shop"))
    assert refusal(platform.mint("ada")) == (401, "invalid_token")


def test_a_misspelt_scope_is_named():
    result = command("key", "--user", "ada", "--scopes", "chat,chta")

    assert (result.returncode, result.stdout) == (2, "")
    assert "chta is not among" in result.stderr


def test_processes_that_start_together_migrate_once(new_database):
    url = new_database()
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: command("key", "--user", "ada", database_url=url), range(3)))

    assert [(run.stderr, run.stdout[:5]) for run in runs] == [("", "pchy_")] * 3


def test_the_migrations_make_the_tables_that_the_code_expects(server, settings):
    async def differences():
        pool = engine_for(settings["database_url"], 10).pool
        async with pool.connect() as connection:
            found = await connection.run_sync(
                lambda plain: compare_metadata(MigrationContext.configure(plain), metadata)
            )
        await pool.dispose()
        return found

    assert asyncio.run(differences()) == []


def test_importing_the_app_opens_nothing(tmp_path):
    env = environment() | {"PYTHONPATH": str(REPOSITORY)}
    subprocess.run([sys.executable, "-c", "import handlers.app"], cwd=tmp_path, env=env, check=True)

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COMPANION_DATABASE_URL", "mysql://ada:hunter2@db/companion"),
        ("COMPANION_DATABASE_URL", "hunter2"),
        ("COMPANION_DATABASE_URL", "sqlite://"),
        ("COMPANION_MODEL_URL", "localhost:11434"),
        ("COMPANION_TURNS_PER_DAY", "many"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadSetting, match=name) as error:
        Database(Config.from_environment())

    assert "hunter2" not in str(error.value)
