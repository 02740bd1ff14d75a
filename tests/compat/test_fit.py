from apivow.compat import misfits
from tests.support.projects import Project
from tests.support.schemas import json_content, record

STRING = {"type": "string"}


def major(root, path, **operation):
    usual = {
        "operationId": "find",
        "parameters": [
            {"name": "page", "in": "query", "schema": {"type": "integer", "default": 1}}
        ],
        "responses": {"200": {"description": "Found", **json_content(record("id", id=STRING))}},
    }
    document = {
        "paths": {path: {"get": usual | operation}},
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
    return Project(root).spec(document).load().contract.majors["v1"]


def reasons(tmp_path, **changes):
    found = misfits(major(tmp_path / "a", "/a"), major(tmp_path / "b", "/b", **changes))
    return {name: [each.rule.id for each in findings] for name, findings in found.items()}


def test_paths_security_errors_and_additions_play_no_part(tmp_path):
    responses = {
        "200": {"description": "Found", **json_content(record("id", id=STRING, name=STRING))},
        "default": {"description": "Failed", **json_content(STRING)},
    }
    assert reasons(tmp_path, security=[{"token": ["read"]}], responses=responses) == {"find": []}


def test_a_renamed_field_does_not_fit(tmp_path):
    responses = {"200": {"description": "Found", **json_content(record("key", key=STRING))}}
    assert reasons(tmp_path, responses=responses) == {"find": ["field-removed"]}


def test_a_handler_tells_a_number_from_its_text_and_one_default_from_another(tmp_path):
    page = {"name": "page", "in": "query", "schema": STRING | {"default": "1"}}
    found = reasons(tmp_path, parameters=[page])
    assert sorted(found["find"]) == ["default-changed", "request-narrowed"]


def test_an_operation_that_only_one_major_has_is_left_out(tmp_path):
    assert reasons(tmp_path, operationId="seek") == {}
