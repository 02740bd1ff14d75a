"""Projects that the last release made work with today's apivow."""

import shutil

import pytest

from tests.support.commands import commit_all, passes

pytestmark = pytest.mark.released


@pytest.mark.parametrize(("name", "tests"), [("starter", 13), ("library", 20)])
def test_a_project_regenerates_and_passes_its_tests(release, project, name, tests):
    if name == "starter":
        release.apivow("init", ".", cwd=project.root)
    else:
        shutil.copytree(release.root / "tests/projects" / name, project.root, dirs_exist_ok=True)
        release.apivow("generate", cwd=project.root)
    commit_all(project.root)
    handlers = {file: file.read_bytes() for file in project.root.glob("handlers/**/*.py")}

    passes(project.run("generate"))

    assert {file: file.read_bytes() for file in handlers} == handlers
    assert passes(project.run("--verbose", module="pytest")).count(" PASSED") >= tests
    passes(project.run("check", "--against", "HEAD"))
    assert project.lint_findings() == ""
