"""A deprecated property, parameter or header is announced wherever partners read of it."""

import json

import pytest

from tests.support.drivers import WITH_SDKS
from tests.support.projects import Project

SPEC = """
    paths:
      /notes:
        post:
          operationId: createNote
          x-mcp: true
          parameters:
            - name: dry
              in: query
              schema: {type: boolean}
              x-deprecation: {since: 2030-01-01, sunset: 2031-01-01}
          requestBody:
            required: true
            content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}
          responses:
            204:
              description: Done
              headers:
                Cost: {schema: {type: integer}, x-deprecation: {since: 2030-03-03}}
    components:
      schemas:
        Note:
          properties:
            text: {type: string, deprecated: true}
            colour:
              type: string
              description: Of the paper.
              x-deprecation: {since: 2030-02-02, link: "https://example.com/*/colours"}
"""
PARAMETER = "Deprecated since 2030-01-01. It may be gone from 2031-01-01."
PROPERTY = "Deprecated since 2030-02-02. See https://example.com/"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("notes")).write(WITH_SDKS)
    project.spec(SPEC).generate()
    return project.root / "generated"


def text_of(root, pattern):
    return "\n".join(file.read_text("utf-8") for file in root.rglob(pattern))


def test_the_document_marks_each_and_keeps_its_dates(root):
    document = json.loads(text_of(root / "v1", "openapi.json"))
    operation = document["paths"]["/notes"]["post"]
    fields = (
        operation["parameters"][0],
        document["components"]["schemas"]["Note"]["properties"]["colour"],
        operation["responses"]["204"]["headers"]["Cost"],
    )
    assert [(field["deprecated"], field["x-deprecation"]["since"]) for field in fields] == [
        (True, "2030-01-01"),
        (True, "2030-02-02"),
        (True, "2030-03-03"),
    ]


def test_the_reference_page_has_the_dates(root):
    page = text_of(root, "reference.html")
    assert [day for day in ("2031-01-01", "2030-02-02", "2030-03-03") if day not in page] == []


def test_a_tool_tells_of_its_arguments(root):
    (tool,) = json.loads((root / "mcp.json").read_bytes())["tools"]
    arguments = tool["definition"]["inputSchema"]["properties"]
    assert arguments["dry"] == {"type": "boolean", "deprecated": True, "description": PARAMETER}
    assert arguments["colour"]["description"].startswith(f"Of the paper.\n\n{PROPERTY}")


def test_both_sdks_tell_of_each(root):
    python, typescript = text_of(root / "sdk", "*.py"), text_of(root / "sdk", "*.ts")
    for notice in (PARAMETER, PROPERTY, "Deprecated."):
        assert notice in python
        assert f"@deprecated {notice}" in typescript
    assert "/*/colours" not in typescript


@pytest.mark.parametrize(
    ("written", "slip", "told"),
    [
        ("since: 2030-02-02", "since: 2030-02-30", "not a date"),
        ("since: 2030-01-01, ", "", "since"),
        ("{since: 2030-03-03}", "{since: 2030-03-03, sunst: 2031-01-01}", "sunst"),
    ],
)
def test_a_slip_is_refused(tmp_path, written, slip, told):
    (error,) = Project(tmp_path).spec(SPEC.replace(written, slip)).errors()
    assert told in error.message
