import pytest

from tests.companion.support.network import network_to
from tests.companion.support.python_session import sessions


@pytest.fixture
def network(server):
    with network_to(server) as network:
        yield network


@pytest.fixture
def connect(network, user, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with sessions(network.url, user) as connect:
        yield connect
