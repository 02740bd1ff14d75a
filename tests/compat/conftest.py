import pytest

from tests.support.commands import git
from tests.support.gate import ORDER, SPEC, commit
from tests.support.projects import Project


@pytest.fixture
def shop(tmp_path):
    """A project in a subfolder of a repository, with its spec in the only commit."""
    git(tmp_path, "init", "--initial-branch=main", "repository")
    project = Project(tmp_path / "repository/shop")
    commit(project, {"spec/v1/openapi.yaml": SPEC, "spec/v1/order.yaml": ORDER})
    return project
