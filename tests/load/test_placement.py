"""No key of ours is ignored for where it stands, and no name means two credentials."""

import json

import pytest

from tests.support.schemas import echo_document, record

CODES = "http: {a: {status: 409}, b: {status: 409}, c: {status: 409}}"
FINE = {"responses": {"204": {"description": "Fine"}}}


def test_operations_inherit_from_their_path_item_and_document(project):
    item = {"x-errors": ["b"], "get": FINE | {"x-errors": ["c"]}, "put": FINE}
    paths = {
        "/a": item | {"x-max-body-bytes": 5},
        "/b": {"get": FINE},
        "/secret": {"x-internal": True, "get": FINE},
    }
    project.spec({"x-errors": ["a"], "x-max-body-bytes": 9, "paths": paths}, errors=CODES)

    operations = project.load().contract.majors["v1"].operations
    published = project.generate().document()

    assert [("".join(sorted(op.errors)), op.max_body_bytes) for op in operations] == [
        *[("abc", 5), ("ab", 5), ("a", 9), ("a", 9)]
    ]
    assert {"a", "b"} <= set(published["paths"]["/a"]["put"]["x-error-codes"])
    assert '"x-errors"' not in json.dumps(published)
    assert "/secret" not in published["paths"]


def test_an_inherited_code_must_be_registered(project):
    [error] = project.spec("x-errors: [z]\npaths: {/a: {\n get: {}}}", errors=CODES).errors()

    assert (error.rule, error.position.line) == ("unregistered", 3)


@pytest.mark.parametrize(
    ("text", "home"),
    [
        ("paths: {x-errors: [a]}", "an operation"),
        ("tags: [{name: a, x-errors: [a]}]", "an operation"),
        ("paths: {/a: {x-sdk-name: a.b}}", "an operation"),
        ("paths: {/a: {get: {responses: {x-errors: [a], 200: {}}}}}", "an operation"),
        ("paths: {/a: {put: {requestBody: {content: {}, x-max-body-bytes: 1}}}}", "an operation"),
        ("paths: {/a: {parameters: [{name: a, in: query, x-enum-from: http}]}}", "a schema"),
        ("components: {schemas: {A: {items: {x-retired: true}}}}", "an operation"),
    ],
)
def test_a_misplaced_key_is_told_where_it_belongs(project, text, home):
    [error] = project.spec(text, errors=CODES).errors()

    assert error.fix.startswith(f"Move it to {home}")


@pytest.mark.parametrize(
    "text", ["x-errors: {404: gone}", "x-internal: true", "tags: [{name: a, x-hidden: true}]"]
)
def test_a_key_that_may_be_another_tools_is_a_warning(project, text):
    assert [found.rule for found in project.spec(text).load().warnings] == ["misplaced-key"]


def test_a_property_or_header_may_be_named_like_a_key(project):
    schema = record(**{"x-mcp": {}, "x-retired": True}) | {"example": {"x-errors": ["a"]}}
    document = echo_document(schema)
    document["paths"]["/echo"]["post"]["responses"]["200"]["headers"] = {"x-mcp": {"schema": {}}}

    assert project.spec(document).load().warnings == ()


def oauth(url):
    return {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": url, "scopes": {}}}}


BEARER = {"type": "http", "scheme": "bearer"}
KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}


@pytest.mark.parametrize(
    ("first", "second", "refused_in"),
    [
        (BEARER, KEY, {"v2", "admin"}),
        (BEARER, BEARER | {"scheme": "basic"}, {"v2", "admin"}),
        (KEY, KEY | {"name": "X-Admin"}, {"v2", "admin"}),
        (oauth("/token"), oauth("/admin/token"), {"admin"}),
        (BEARER | {"bearerFormat": "JWT"}, BEARER | {"bearerFormat": "key"}, {"admin"}),
        (KEY, KEY | {"name": "x-key", "description": "Reworded"}, set()),
    ],
)
@pytest.mark.parametrize("place", ["v2", "admin"])
def test_a_schemes_name_means_one_credential(project, first, second, refused_in, place):
    def document(scheme):
        return {"openapi": "3.1.0", "components": {"securitySchemes": {"key": scheme}}}

    versions = "majors: {v1: , v2: }" if place == "v2" else "surfaces: {admin: }"
    project.spec(document(first), versions=versions)
    project.write({f"spec/{place}/openapi.json": document(second)})

    assert [error.rule for error in project.errors()] == ["scheme-name"] * (place in refused_in)
