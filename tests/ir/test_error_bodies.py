"""The usual error body is the one that versions.yaml names."""

import pytest

from apivow.ir.api import apis_of
from apivow.project.adoption import adopt
from apivow.project.creation import creating
from tests.support.projects import HEAD, Project

PATHS = """\
paths:
  /a/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {responses: {"204": {description: Done}, "404": RESPONSE}}
components:
  schemas:
    Error: {type: object, properties: {msg: {type: string}}}
    Count: {type: integer}
  responses:
    Error:
      description: No
      content: {application/vnd.e+json: {schema: {$ref: "#/components/schemas/Error"}}}
"""
JSON = "{description: No, content: {application/json: {schema: %s}}}"
RIVAL = JSON % "{properties: {reason: {type: string}}}"


def usual(project):
    body = apis_of(project.load().contract)["v1"].error_bodies.usual
    return body and (body.media_type.essence, list(body.template))


@pytest.mark.parametrize(
    ("response", "pointer"),
    [
        ("{description: No}", "problem"),
        (JSON % '{$ref: "#/components/schemas/Error"}', "#/components/schemas/Error"),
        ('{$ref: "#/components/responses/Error"}', "#/components/responses/Error"),
        (JSON % "{properties: {msg: {type: string}}}", "#/paths/~1a~1{id}/get/responses/404"),
    ],
)
def test_init_names_the_body_so_that_no_later_response_replaces_it(tmp_path, response, pointer):
    document = PATHS.replace("RESPONSE", response)
    elected = usual(Project(tmp_path / "source").spec(document))
    with creating(tmp_path / "new", adopt(tmp_path / "source/spec/v1/openapi.yaml")):
        pass
    project = Project(tmp_path / "new")
    rivals = f'paths:\n  /b: {{get: {{responses: {{"400": {RIVAL}, "409": {RIVAL}}}}}}}\n'
    project.write({"spec/v1/openapi.yaml": HEAD + document.replace("paths:\n", rivals)})

    assert pointer in project.read("spec/versions.yaml")
    assert usual(project) == elected


@pytest.mark.parametrize(
    ("pointer", "message"),
    [
        ("#/components/schemas/Eror", "is neither a schema of the document nor a response"),
        ("#/info", "is neither a schema of the document nor a response"),
        ("#/components/schemas/Count", "has no place for an error's message"),
    ],
)
def test_a_body_that_cannot_serve_is_refused(tmp_path, pointer, message):
    versions = f"majors: {{v1: {{error_body: '{pointer}'}}}}"
    project = Project(tmp_path).spec(PATHS.replace("RESPONSE", RIVAL), versions=versions)

    [error] = project.errors()
    assert message in error.message
