"""The gate prints what the page that explains it says, and the README's command gates a file."""

import re

import pytest

from tests.support.commands import git
from tests.support.gate import apivow, commit
from tests.support.projects import REPOSITORY
from tests.support.walks import blocks

PAGE = (REPOSITORY / "docs/how-the-gate-decides.md").read_text("utf-8")
OLD, *EXAMPLES = (block for kind, block in blocks(PAGE) if kind != "sh")
EDITS, REPORTS = EXAMPLES[::2], EXAMPLES[1::2]


def edited(diff):
    old, new = ("\n".join(re.findall(rf"^[{sign}](.*)", diff, re.MULTILINE)) for sign in "-+")
    assert OLD.count(old) == 1
    return OLD.replace(old, new)


@pytest.mark.parametrize(
    ("diff", "report"), list(zip(EDITS, REPORTS, strict=True)), ids=range(len(EDITS))
)
def test_an_example_prints_its_report(project, diff, report):
    project.write({"old.yaml": OLD, "new.yaml": edited(diff)})

    assert apivow(project.root, "diff", "old.yaml", "new.yaml").stdout.strip() == report.strip()


def test_the_readme_gates_a_file_that_is_in_no_project(project):
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    arguments = re.search(r"^apivow (diff .*)", readme, re.MULTILINE)[1].split()
    git(project.root, "init", "--initial-branch=main")
    commit(project, {"openapi.yaml": OLD})

    assert apivow(project.root, *arguments).exit_code == 0
    project.write({"openapi.yaml": OLD.replace("1000", "499")})
    assert apivow(project.root, *arguments).exit_code == 1
