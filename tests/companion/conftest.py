import os
import uuid

import psycopg
import pytest

from handlers.core import clock
from tests.companion.support.accounts import Person
from tests.companion.support.deployment import deployed
from tests.companion.support.scripted_model import scripted_model
from tests.companion.support.voice_providers import voice_providers


@pytest.fixture(scope="session")
def new_database(request, tmp_path_factory):
    """Makes an empty database, and returns its URL."""

    def sqlite():
        return f"sqlite:///{tmp_path_factory.mktemp('database')}/companion.db"

    def postgres():
        name = f"companion_{uuid.uuid4().hex}"
        with psycopg.connect(autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://127.0.0.1:{os.environ['PGPORT']}/{name}"

    return postgres if request.config.getoption("postgres") else sqlite


@pytest.fixture(scope="session")
def shared_model():
    with scripted_model() as model:
        yield model


@pytest.fixture
def model(shared_model):
    shared_model.reset()
    return shared_model


@pytest.fixture(scope="session")
def shared_providers():
    with voice_providers() as providers:
        yield providers


@pytest.fixture
def providers(shared_providers):
    shared_providers.reset()
    yield shared_providers
    assert shared_providers.faults == []


@pytest.fixture(scope="session")
def settings(new_database, shared_model):
    return {"database_url": new_database(), "model_url": shared_model.url, "model": "scripted"}


@pytest.fixture(scope="module")
def shared_server(settings):
    with deployed(**settings) as server:
        yield server


@pytest.fixture
def server(shared_server, model):
    return shared_server


@pytest.fixture
def user(server):
    return server.user()


@pytest.fixture
def person(server):
    return Person(server)


@pytest.fixture
def session(user):
    return user.session()


@pytest.fixture
def travel(monkeypatch):
    """Moves the clock of this process's servers forward."""

    def forward(milliseconds):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + milliseconds)

    return forward
