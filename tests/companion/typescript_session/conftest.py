import pytest

from tests.companion.support.deployment import deployed
from tests.companion.support.typescript_session import compiled_package


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return compiled_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def voiced(settings, new_database, shared_providers):
    """A server for each provider of calls."""

    def serving(provider):
        own = shared_providers.settings(provider) | {"database_url": new_database()}
        return deployed(**settings | own)

    with serving("elevenlabs") as elevenlabs, serving("realtime") as realtime:
        yield {"elevenlabs": elevenlabs, "realtime": realtime}
