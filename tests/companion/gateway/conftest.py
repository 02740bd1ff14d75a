import pytest

from tests.companion.support.deployment import NO_LIMITS, deployed
from tests.companion.support.upstreams import upstreams


@pytest.fixture(scope="session")
def shared_upstream():
    with upstreams() as upstream:
        yield upstream


@pytest.fixture
def upstream(shared_upstream):
    shared_upstream.reset()
    return shared_upstream


@pytest.fixture(scope="module")
def gateway(settings, shared_upstream):
    with deployed(**settings, **shared_upstream.settings, **NO_LIMITS) as server:
        yield server


@pytest.fixture(scope="module")
def caller(gateway):
    return gateway.user("gateway")


@pytest.fixture(scope="module")
def strict(settings, shared_upstream):
    """A server that allows one turn a day."""
    with deployed(**settings, **shared_upstream.settings, turns_per_day=1) as server:
        yield server
