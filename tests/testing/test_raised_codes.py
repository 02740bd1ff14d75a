"""A project's own tests fail when an operation answers with a code that it does not declare."""

from xml.etree import ElementTree

import pytest

from tests.support.projects import copy_of, edit

pytestmark = pytest.mark.slow

TESTS = """
    from falcon.testing import TestClient

    from generated import errors
    from handlers import app as wiring

    CARD = {"Authorization": "Bearer card.read.lend"}


    class Closed:
        async def process_request(self, req, resp):
            raise errors.OnLoan


    def lend(app):
        return TestClient(app).post("/api/v2/loans/1", json={"reader": "A"}, headers=CARD)


    def closed():
        app = wiring.build()
        app.add_middleware(Closed())
        return app


    def test_declared():
        assert lend(wiring.build()).status_code == 404
        assert lend(closed()).status_code == 409


    def test_the_frameworks_own():
        assert TestClient(wiring.build()).get("/api/v2/books").status_code == 401


    def test_no_operation():
        assert TestClient(closed()).get("/nowhere").status_code == 409


    def test_handler():
        card = {"Authorization": "Bearer card.write"}
        TestClient(wiring.build()).post("/api/books/1/loan", json={"reader": "A"}, headers=card)


    def test_authenticator(monkeypatch):
        async def refuse(token, request):
            raise errors.NoSuchBook

        monkeypatch.setattr(wiring, "read_card", refuse)
        TestClient(wiring.build()).get("/api/v2/books", headers=CARD)


    def test_middleware():
        TestClient(closed()).get("/api/count")
"""


def test_each_undeclared_code_fails_the_test_that_met_it(project):
    copy_of("library", project).write({"tests/test_own.py": TESTS})
    edit(project, "spec/v1/openapi.yaml", "[no_such_book, on_loan]", "[on_loan]")
    project.generate()
    project.run("tests/test_own.py", "--junitxml=report.xml", module="pytest")
    cases = ElementTree.parse(project.root / "report.xml").iter("testcase")
    unlisted = "{} answered with `{}`, which its x-errors does not list."

    assert {case.get("name"): case.findtext("failure") for case in cases} == {
        "test_declared": None,
        "test_the_frameworks_own": None,
        "test_no_operation": None,
        "test_handler": unlisted.format("v1 lendBook", "no_such_book"),
        "test_authenticator": unlisted.format("v2 listBooks", "no_such_book"),
        "test_middleware": unlisted.format("v1 countBooks", "on_loan"),
    }
