"""What is worked out once, at load, reads alike wherever it is used."""

from datetime import date

import pytest

from apivow.cli.gate import compare_projects
from apivow.common.media_types import MediaType
from tests.support.drivers import WITH_SDKS
from tests.support.projects import Project

LATER = {"since": "2030-01-01", "sunset": "2031-06-01", "link": "https://example.com/own"}
NOTES = {"/notes": {"get": {"operationId": "listNotes", "x-mcp": True, "x-deprecation": LATER}}}
VERSIONS = """
policy: {min_minors_after_successor: %d}
majors: {v1: {status: deprecated, deprecation: {since: 2030-01-01, sunset: 2030-12-01}}}
"""


def deprecated(project, paths, minors=0):
    project.spec({"paths": paths}).write({"spec/versions.yaml": VERSIONS % minors})
    project.write(WITH_SDKS)
    return project


def test_everything_announces_the_earlier_sunset(project):
    folder = deprecated(project, NOTES).generate().folder
    notes = next(folder.glob("sdk/v1/python/*/_notes_resource.py"))
    files = ("mcp.json", "v1/openapi.json", "v1/reference.html", notes)

    for text in ((folder / file).read_text() for file in files):
        assert "2030-12-01" in text
        assert "2031-06-01" not in text
    assert "https://example.com/own" in notes.read_text()


@pytest.mark.parametrize(
    ("minors", "rules"), [(0, set()), (1, {"operation-removed", "tool-removed"})]
)
def test_an_operation_may_go_with_its_majors_sunset_unless_the_policy_holds_the_major(
    tmp_path, minors, rules
):
    old = deprecated(Project(tmp_path / "old"), NOTES, minors).load()
    new = deprecated(Project(tmp_path / "new"), {}, minors).load()

    findings = compare_projects(old, new, date(2031, 1, 1))

    assert {finding.rule.id for finding in findings if finding.fails} == rules


@pytest.mark.parametrize(
    ("url", "prefix", "published"),
    [
        ("https://{host}/{base}/", "/v2", "https://{host}/{base}/"),
        ("https://[host]/api", "/api", "https://[host]/api"),
        ("example.com/api", "/api", "/api"),
    ],
)
def test_a_server_gives_the_prefix(project, url, prefix, published):
    variables = {"host": {"default": "example.com"}, "base": {"default": "v2"}}
    project.spec({"servers": [{"url": url, "variables": variables}], "paths": NOTES})

    assert project.load().contract.majors["v1"].prefix == prefix
    assert project.generate().document()["servers"][0]["url"] == published


def test_a_media_type_keeps_its_parameters():
    parsed = MediaType.parse(r'Text/CSV; Header=present ;title="a;\"b"')

    assert parsed == MediaType("text/csv", (("header", "present"), ("title", 'a;"b')))
