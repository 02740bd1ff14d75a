import json
from contextlib import ExitStack

import pytest

from tests.sdk import api
from tests.support.drivers import LANGUAGES, WITH_SDKS, driving
from tests.support.projects import Project
from tests.support.wires import scripted


@pytest.fixture(scope="session")
def sdk_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sdk")).write(WITH_SDKS)
    return project.spec(
        api.document(), errors=json.dumps(api.ERRORS), scopes=json.dumps(api.SCOPES)
    )


@pytest.fixture(scope="session")
def generated(sdk_project):
    return sdk_project.generate()


@pytest.fixture(scope="session", params=LANGUAGES)
def sdk(request, generated):
    with driving(request.param, generated) as driver:
        yield driver


@pytest.fixture
def script(sdk):
    """Connects the SDK to a server that gives these replies. Returns the requests that it sees."""
    with ExitStack() as stack:

        def start(*replies, **options):
            server = stack.enter_context(scripted(*replies))
            sdk.connect(server.url, **options)
            return server.seen

        yield start
