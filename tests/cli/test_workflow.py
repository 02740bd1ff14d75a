"""The gate's step of the workflow that `init` writes, in clones laid out as GitHub's are."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from apivow.emit.starter import starter_files
from tests.support.commands import attempt, git
from tests.support.gate import BROKEN, ORDER, SPEC, commit
from tests.support.projects import Project

pytestmark = pytest.mark.slow


@pytest.fixture
def origin(tmp_path):
    git(tmp_path, "init", "--initial-branch=trunk", "origin")
    project = Project(tmp_path / "origin")
    git(project.root, "config", "uploadpack.allowAnySHA1InWant", "true")
    commit(project, {"spec/v1/openapi.yaml": SPEC, "spec/v1/order.yaml": ORDER})
    return project


def gate(origin, event, **variables):
    """The step's exit status, in a fresh clone at the commit that the origin has checked out."""
    head = git(origin.root, "rev-parse", "HEAD")
    clone = origin.root.with_name(f"{head}-{variables.get('BASELINE')}")
    git(origin.root, "clone", origin.root.as_uri(), clone)
    git(clone, "checkout", "--detach", head)
    files = starter_files("shop", "vendor/apivow.whl", None, "problem")
    steps = yaml.safe_load(files[".github/workflows/api.yml"])["jobs"]["api"]["steps"]
    (step,) = (step for step in steps if "apivow check" in step.get("run", ""))
    assert variables.keys() <= step["env"].keys()
    variables = dict.fromkeys(step["env"], "") | variables | {"EVENT": event}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = step["run"].replace("uv run ", "")
    return attempt("bash", "-ec", script, cwd=clone, PATH=path, **variables).returncode


@pytest.mark.parametrize(("broken_on", "status"), [("trunk", 0), ("work", 1)])
def test_a_pull_request_answers_for_its_own_commits_only(origin, broken_on, status):
    git(origin.root, "branch", "work")
    for branch in ("work", "trunk"):
        git(origin.root, "checkout", branch)
        commit(origin, BROKEN if branch == broken_on else {})
        commit(origin, {branch: "More"})
    git(origin.root, "checkout", "-b", "merge")
    git(origin.root, "merge", "--no-ff", "work")
    assert gate(origin, "pull_request", BASELINE=git(origin.root, "rev-parse", "work~")) == status


def test_a_merge_queue_judges_all_that_is_queued_ahead(origin):
    git(origin.root, "checkout", "-b", "gh-readonly-queue/trunk/pr-1")
    commit(origin, {})
    assert gate(origin, "merge_group", QUEUE_TARGET="refs/heads/trunk") == 0
    commit(origin, BROKEN)
    commit(origin, {})
    assert gate(origin, "merge_group", QUEUE_TARGET="refs/heads/trunk") == 1


def test_a_push_is_judged_whole(origin):
    before = git(origin.root, "rev-parse", "HEAD")
    assert gate(origin, "push") == 0
    commit(origin, BROKEN)
    commit(origin, {})
    assert gate(origin, "push", BASELINE=before) == 1


def test_a_force_push_is_compared_with_what_it_replaced(origin):
    commit(origin, {"spec/v1/openapi.yaml": SPEC + "  /later: {get: {}}\n"})
    before = git(origin.root, "rev-parse", "HEAD")
    git(origin.root, "reset", "--hard", "HEAD~")
    assert gate(origin, "push", BASELINE=before) == 1
    assert gate(origin, "push", BASELINE="1" * 40) == 128
