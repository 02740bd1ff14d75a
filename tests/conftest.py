from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.projects import REPOSITORY, Project
from tests.support.released import Release

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="The folder of outside documents and cases.")
    parser.addoption(
        "--postgres", action="store_true", help="Put the Companion on the server that PGHOST names."
    )


def pytest_ignore_collect(collection_path, config):
    if collection_path == Path(__file__).parent / "corpus" and not config.getoption("corpus"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The Companion's drift tests are generated, so they cannot carry a mark of their own."""
    for item in items:
        if item.path.is_relative_to(REPOSITORY / "generated"):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def corpus(request):
    return request.config.getoption("corpus").resolve()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("project"))
