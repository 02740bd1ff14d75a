import pytest

from tests.companion.support.accounts import OAuthApp, Person


@pytest.fixture(scope="module")
def person(shared_server):
    return Person(shared_server)


@pytest.fixture
def app(server):
    return OAuthApp(server)
