"""Three majors of tests/projects/billing, from one set of handlers and a few converters."""

import re
import shutil

import pytest

from tests.support.commands import commit_all, passes
from tests.support.projects import NO_SDKS, Project, copy_of, edit
from tests.support.servers import serving

pytestmark = pytest.mark.slow

TO_V2 = [('"open"', '"issued"'), ("total=", "amount_due=")]
TO_V3 = [*TO_V2, ('f"{total:.2f}"', "int(total)"), ("request.status", "request.state")]


@pytest.fixture(scope="module")
def billing(module_project):
    project = copy_of("billing", module_project)
    project.write({"pyproject.toml": project.read("pyproject.toml") + "\n" + NO_SDKS})
    project.generate()
    return project


@pytest.fixture
def copy(billing, tmp_path):
    return Project(shutil.copytree(billing.root, tmp_path / "copy"))


def converters(project):
    return {file: file.read_text() for file in project.root.glob("handlers/v*/*.py")}


def test_v2_takes_a_few_lines_and_serves_every_major(billing):
    written = [text for file, text in converters(billing).items() if "v1_v2" in file.parts]

    assert len("".join(written).splitlines()) <= 30
    assert "6 passed" in passes(billing.run("tests/test_majors.py", module="pytest"))
    assert billing.lint_findings() == ""


@pytest.mark.parametrize(("major", "edits"), [("v2", TO_V2), ("v3", TO_V3)])
def test_moving_the_handlers_leaves_the_converters_as_they_are(copy, major, edits):
    before = converters(copy)
    edit(copy, "spec/versions.yaml", "implemented: v1", f"implemented: {major}")
    for file in copy.root.glob("handlers/*.py"):
        text = file.read_text()
        for old, new in (("generated.v1", f"generated.{major}"), *edits):
            text = text.replace(old, new)
        file.write_text(text)
    copy.generate()

    assert converters(copy) == before
    assert "6 passed" in passes(copy.run("tests/test_majors.py", module="pytest"))
    passes(copy.mypy("handlers"))


def test_what_v1_cannot_hold_is_refused_in_the_callers_names(billing):
    long = {"given_name": "A" * 150, "family_name": "B" * 150, "email": "a@example.test"}
    with serving(billing.root) as client:
        client.headers["X-Api-Key"] = "key.read.write"
        too_long = client.post("/v3/customers", json=long)
        client.post("/v3/customers", json=long | {"family_name": "B"})
        half = client.patch(
            "/v3/customers/1",
            content='{"given_name": "Al"}',
            headers={"Content-Type": "application/merge-patch+json"},
        )

        assert len(client.get("/v1/customers").json()["data"]) == 1
    assert (too_long.status_code, too_long.json()["error"]["param"]) == (400, "given_name")
    assert "longer than 200" in too_long.json()["error"]["message"]
    assert (half.status_code, half.json()["error"]["message"]) == (
        400,
        (
            "Invalid body field `family_name`: for the server's own version of the API, "
            "it is required when `given_name` is sent."
        ),
    )


def test_a_converter_that_the_spec_has_outgrown_fails_type_checking_and_start_up(copy):
    email = "        email: {type: string, format: email}\n"
    edit(copy, "spec/v2/openapi.yaml", email, f"{email}        vip: {{type: boolean}}\n")

    assert "customer.py: add `def v2_vip(" in passes(copy.run("generate"))
    assert 'has no attribute "v2_vip"' in copy.lint_findings()
    assert "def v2_vip(source: v1.Customer" in copy.run(module="handlers.app").stderr


def test_the_changelog_calls_each_rename_a_rename(copy):
    versions = copy.read("spec/versions.yaml")
    copy.write({"spec/versions.yaml": versions.replace("status: stable", "status: draft")})
    commit_all(copy.root)
    text = passes(copy.write({"spec/versions.yaml": versions}).run("changelog", "HEAD"))

    for sentence in (
        "`Invoice.total` was renamed to `amount_due`",
        "`Status` renamed the value `open` to `issued`",
        "`LineItem` was renamed to `Line`",
        "`parameter status` was renamed to `state`",
        "`Customer.name` was removed",
    ):
        assert sentence in text
    mentions = re.findall(r"^- .*(?:total|amount_due|issued|stat|phone).*", text, re.MULTILINE)
    assert [line for line in mentions if "renamed" not in line] == []
