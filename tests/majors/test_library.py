"""Two majors that differ in every way, from one set of handlers."""

import json
import re
import shutil

import pytest

from tests.support.commands import passes
from tests.support.projects import Project, copy_of, edit
from tests.support.servers import serving

pytestmark = pytest.mark.slow

OWN_PRINCIPAL = """
class Reader(Principal):
    pass


async def read_card(token: str, _request: object) -> Reader:
    return Reader(subject=token)


"""
CARD = {"Authorization": "Bearer card.read.write"}


@pytest.fixture(scope="module")
def library(module_project):
    copy_of("library", module_project).generate()
    return module_project


def test_the_v1_tests_pass_before_v2_exists(project):
    copy_of("library_on_v1", copy_of("library", project))
    shutil.rmtree(project.root / "spec/v2")
    project.generate()

    assert "10 passed" in passes(project.run("tests/test_v1.py", module="pytest"))


def test_they_pass_unedited_on_v2s_handlers_as_do_the_drift_tests(library):
    assert "21 passed in" in passes(library.run(module="pytest"))


def test_routes_says_how_each_operation_is_served(library):
    rows = json.loads(passes(library.run("routes", "--format", "json")))

    assert {row["served"] for row in rows if row["major"] == "v2"} == {"direct"}
    assert {row["operation"]: row["served"] for row in rows if row["major"] == "v1"} == {
        "addBook": "converted",
        "listBooks": "adapted",
        "countBooks": "adapted",
        "watchArrivals": "adapted",
        "lendBook": "bridged",
        "watchLoans": "bridged",
    }


def test_each_caller_gets_its_own_major(library):
    with serving(library.root) as client:
        client.headers.update(CARD)
        client.post("/api/v2/books", json={"title": "Emma"})
        client.post("/api/books", json={"name": "Kim"})
        loan = {"reader": "Al"}

        assert [book["title"] for book in client.get("/api/v2/books").json()] == ["Kim", "Emma"]
        assert client.post("/api/v2/loans/1", json=loan).status_code == 403
        assert client.post("/api/books/1/loan", json=loan).json() == {"bookId": 1, **loan}
        assert first_event(client, "/api/v2/loans")[0] == "event: notice"
        assert first_event(client, "/api/v1/loans") == [
            "event: lent",
            "id: 1",
            'data: {"bookId":1,"reader":"Al"}',
        ]


def first_event(client, path):
    with client.stream("GET", path) as response:
        lines = []
        for line in response.iter_lines():
            lines += [line] if line[:1].isalpha() else []
            if line.startswith("data"):
                break
    return lines


def test_a_missing_adapter_fails_type_checking_and_start_up(library, tmp_path):
    assert library.lint_findings() == ""
    project = Project(shutil.copytree(library.root, tmp_path / "copy"))
    edit(project, "handlers/app.py", "count_books=count_books.adapt,", "")

    assert 'Missing named argument "count_books"' in project.lint_findings()
    assert "count_books" in project.run(module="handlers.app").stderr.splitlines()[-1]


def test_the_stubs_start_and_type_check_with_any_principal(project):
    copy_of("library", project)
    shutil.rmtree(project.root / "handlers")
    project.generate()

    assert "`Book.name` was removed" in project.read("handlers/adapters/v1/list_books.py")
    assert "def v2_title(" in project.read("handlers/v1_v2/book.py")
    passes(project.run(module="handlers.app"))
    (project.root / "handlers/v1_v2/book.py").unlink()
    project.write({"handlers/adapters/v1/add_book.py": ""}).generate()
    edit(
        project,
        "handlers/app.py",
        "from generated",
        "from apivow.runtime import Principal\n\nfrom generated",
    )
    edit(project, "handlers/app.py", "card=None", "card=read_card")
    edit(project, "handlers/app.py", "app = create_app(", f"{OWN_PRINCIPAL}app = create_app(")
    assert project.lint_findings() == ""


@pytest.mark.fuzzing
def test_both_majors_fuzz_clean(library):
    output = passes(library.run("fuzz"))

    assert [line.partition(":")[0] for line in output.splitlines()] == [
        "v1, read through other majors",
        "v2, read through other majors",
        "v1 at /api/v1",
        "v1 at /api",
        "v2 at /api/v2",
        "0 faults.",
    ]
    assert not re.search(" at .* 0 by links", output)


@pytest.mark.fuzzing
def test_a_running_server_can_be_fuzzed(library):
    with serving(library.root) as client:
        options = ("--major=v2", "--operation=addBook", f"--url={client.base_url}")
        passes(library.run("fuzz", *options))

        assert client.get("/api/count").json() > 0
