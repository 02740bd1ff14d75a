"""The manual lists all that a user can write, and its links lead somewhere."""

import re

import pytest

from apivow.cli import main
from apivow.load.conformance import format_schemas
from tests.support.projects import REPOSITORY

DOCS = REPOSITORY / "docs"


def keys_of(name):
    return list(format_schemas()[name]["properties"])


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("serving.md", [f"apivow {command}" for command in main.list_commands(None)]),
        ("serving.md", keys_of("settings")),
        ("spec.md", keys_of("operation")),
    ],
)
def test_a_page_lists_them_all(page, names):
    text = (DOCS / page).read_text("utf-8")

    assert [name for name in names if not re.search(rf"`{name}[` ]", text)] == []


@pytest.mark.parametrize(
    "page",
    [*sorted(REPOSITORY.glob("*.md")), *sorted(DOCS.rglob("*.md"))],
    ids=lambda page: str(page.relative_to(REPOSITORY)),
)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.is_file()
        text = target.read_text("utf-8") if anchor else ""
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)

        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]
