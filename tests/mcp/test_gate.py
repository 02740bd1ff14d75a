from datetime import date

import pytest

from apivow.cli.gate import compare_projects
from tests.support.projects import Project
from tests.support.schemas import json_content, record

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
NOTE = record("text", text=TEXT, mood=TEXT)
TWO_MAJORS = {"majors": {"v1": {"prefix": "/v1"}, "v2": {"prefix": "/v2"}}}


def document(version=1, body=NOTE, result=NOTE, page=NUMBER, **keys):
    operation = {
        "operationId": "add",
        "x-mcp": True,
        "parameters": [{"name": "page", "in": "query", "schema": page}],
        "requestBody": {"required": True, **json_content(body)},
        "responses": {"200": json_content(result)},
    }
    info = {"title": "Notes", "version": f"{version}.0.0"}
    return {"openapi": "3.1.0", "info": info, "paths": {"/notes": {"post": operation | keys}}}


def breaks(folder, new, old=None):
    base = {
        "spec/v1/openapi.json": document(),
        "spec/versions.json": {"majors": {"v1": {"prefix": "/v1"}}},
    }
    states = {"old": base | (old or {}), "new": base | new}
    before, after = (Project(folder / name).write(files).load() for name, files in states.items())
    findings = compare_projects(before, after, date(2030, 1, 1))
    return sorted((each.rule.id, *each.operations) for each in findings if each.fails)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"body": record("text", text=TEXT, mood=TEXT, more=TEXT)}, []),
        # A query parameter is text either way, but a tool's caller sent a JSON number.
        ({"page": TEXT}, [("request-narrowed", "tool add")]),
        ({"x-mcp": {"omit": ["mood"]}}, [("field-removed", "tool add")]),
        ({"x-mcp": {"name": "append"}}, [("tool-removed",)]),
        ({"operationId": "append"}, [("sdk-name-changed", "POST /notes"), ("tool-removed",)]),
        (
            {"body": record("text", "mood", text=TEXT, mood=TEXT)},
            [("request-narrowed", "POST /notes")],
        ),
        ({"parameters": []}, [("parameter-removed", "POST /notes")]),
        # The first may be waived, so it must not hide the second.
        (
            {"parameters": [], "x-mcp": {"omit": ["mood"]}},
            [("field-removed", "tool add"), ("parameter-removed", "POST /notes")],
        ),
    ],
)
def test_a_tool_is_gated_and_one_break_is_told_once(tmp_path, changes, expected):
    assert breaks(tmp_path, {"spec/v1/openapi.json": document(**changes)}) == expected


def test_a_new_major_changes_no_tool_until_the_endpoint_is_moved_to_it(tmp_path):
    v2 = document(2, result=record("text", text=NUMBER, mood=TEXT))
    files = {"spec/v2/openapi.json": v2, "spec/versions.json": {**TWO_MAJORS, "implemented": "v2"}}
    assert breaks(tmp_path / "kept", files) == []
    moved = {**files, "spec/mcp.json": {"major": "v2"}}
    assert breaks(tmp_path / "moved", moved) == [("response-widened", "tool add")]


@pytest.mark.parametrize(("sunset", "expected"), [("2029-12-01", 0), ("2030-02-01", 1)])
def test_a_tool_may_go_after_its_sunset(tmp_path, sunset, expected):
    notice = {"x-deprecation": {"since": "2029-01-01", "sunset": sunset}}
    old, new = (
        {"spec/v1/openapi.json": document(**notice, **{"x-mcp": each})} for each in (True, False)
    )
    assert breaks(tmp_path, new, old) == [("tool-removed",)] * expected
