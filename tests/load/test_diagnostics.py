import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apivow.contract.diagnostics import BadSpec
from tests.load.documents import GARBAGE, WHOLE, damaged, places_in
from tests.support.schemas import echo, echo_document, record

BAD = """
    openapi: 3.1.0
    info: {title: Test, version: 1.0.0}
    paths:
      /pets/{petId}:
        get:
          operationId: getPet
          secuirty: [{key: []}]
          x-errors: [not_fuond]
          responses:
            200:
              description: A pet
              content:
                application/json:
                  schema: {$ref: "#/components/schemas/Pett"}
      /pets:
        get:
          operationId: getPet
          security: [{key: [pets.raed]}]
          parameters:
            - {name: a, in: body, schema: {type: string}}
          responses: {200: {description: Pets}}
    components:
      securitySchemes:
        key: {type: http, scheme: bearer}
      schemas:
        Pet:
          properties:
            name: {type: strng}
            tag: {type: string, pattern: "("}
"""


def test_every_error_comes_in_one_run_with_its_place_and_fix(project):
    project.spec(
        BAD,
        errors="http:\n  not_found: {status: 404}\n  odd: {status: 200}",
        scopes="scopes:\n  pets.read: {sensitve: true}",
        versions="implemented: v2",
    )

    found = [(str(e.position).rpartition("/")[2], e.fix) for e in project.errors()]

    assert found == [
        ("errors.yaml:3", "Make it at least 400."),
        ("scopes.yaml:2", "Did you mean `sensitive`?"),
        ("openapi.yaml:7", "Did you mean `security`?"),
        ("openapi.yaml:8", "Did you mean `not_found`?"),
        ("openapi.yaml:14", "Did you mean `Pet`?"),
        ("openapi.yaml:17", "Give each operation its own."),
        ("openapi.yaml:18", "Did you mean `pets.read`?"),
        ("openapi.yaml:20", "Use one of: query, querystring, header, path, cookie."),
        ("openapi.yaml:28", "Did you mean `string`?"),
        ("openapi.yaml:29", "Write it in ECMA-262 syntax."),
        ("versions.yaml:1", "Name one of: v1."),
    ]
    assert project.errors()[-3].excerpt == "name: {type: strng}"


@pytest.mark.parametrize(
    ("paths", "blamed"),
    [
        ("{pets: {get: {responses: {200: {description: x}}}}}", "pets"),
        ("{/pets: {GET: {responses: {200: {description: x}}}}}", "GET"),
        ("{/pets: {gte: {responses: {200: {description: x}}}}}", "gte"),
        ("{/pets: {get: }}", "get"),
        ("{/pets: {/cats: {get: {}}}}", "/cats"),
        ("{/pets: {get: {post: {}}}}", "post"),
        ("{/pets: {security: [{key: []}], get: {}}}", "security"),
        ("{'/pets/{a': {get: {}}}", "/pets/{a"),
    ],
)
def test_no_operation_or_rule_is_dropped_silently(project, paths, blamed):
    [error] = project.spec(f"paths: {paths}").errors()

    assert error.message.startswith(f"`{blamed}` ")


@pytest.mark.parametrize(
    ("operation", "rule"),
    [
        ("{colour: red}", "structure"),
        ("{description: [1]}", "structure"),
        ("{externalDocs: {description: no url}}", "structure"),
        ("{parameters: [{name: a, in: query}]}", "no-schema"),
        ("{parameters: [{name: a, in: path, required: true, schema: {}}]}", "stray-parameter"),
        ("{parameters: [{name: a, in: query, schema: {maxLenght: 1}}]}", "unknown-keyword"),
        ("{parameters: [{name: a, in: query, schema: {examples: {a: 1}}}]}", "structure"),
        ("{parameters: [{name: a, in: query, schema: {type: string, enum: [1]}}]}", "bad-enum"),
        (
            "{parameters: [{name: a, in: query, example: x, schema: {type: integer}}]}",
            "bad-example",
        ),
        ("{security: [{ghost: []}]}", "undefined-scheme"),
        ("{parameters: }", "blank"),
    ],
)
def test_a_flaw_that_leaves_the_contract_clear_is_a_warning(project, operation, rule):
    loaded = project.spec(f"paths: {{/a: {{get: {operation}}}}}").load()

    assert {warning.rule for warning in loaded.warnings} == {rule, "no-responses"}
    assert len(loaded.contract.majors["v1"].operations) == 1


def test_a_default_or_example_that_its_schema_refuses_is_a_warning(project):
    size = {"type": "integer", "minimum": 1, "default": 0, "example": "big"}
    project.spec(echo_document(record(size=size)))

    assert {warning.rule for warning in project.load().warnings} == {"bad-default", "bad-example"}
    assert project.generate().client(echo).post("/echo", json={}).json == {}


def test_a_media_type_with_nothing_under_it_takes_anything(project):
    project.spec("paths: {/a: {post: {requestBody: {content: {application/json: }}}}}")

    assert project.generate().received("POST", "/a", json=[1]).body == [1]


def test_an_unknown_setting_is_an_error(project):
    project.spec("paths: {}").write({"pyproject.toml": "\n[tool.apivow]\nmax_body_byte = 1"})

    [error] = project.errors()
    assert (error.position.file, error.fix) == ("pyproject.toml", "Did you mean `max_body_bytes`?")


@pytest.mark.slow
@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(places_in(WHOLE))[1:]), st.sampled_from(GARBAGE))
def test_a_damaged_document_loads_or_is_explained(project, path, garbage):
    project.write({"spec/v1/openapi.json": damaged(path, garbage)})
    try:
        diagnostics = project.load().warnings
    except BadSpec as bad:
        diagnostics = bad.diagnostics

    assert all(found.message and found.fix and found.excerpt for found in diagnostics)


def test_settings_behind_a_link_out_of_the_project_are_refused(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "pyproject.toml"
    outside.write_text("[tool.apivow]\n")
    link = project.spec("paths: {}").root / "pyproject.toml"
    link.unlink(missing_ok=True)
    link.symlink_to(outside)

    assert [error.fix for error in project.errors()] == ["Put the file itself here."]


def test_a_tool_key_that_is_no_table_holds_no_settings(project):
    (project.spec("paths: {}").root / "pyproject.toml").write_text("tool = 3\n")

    assert project.load().settings.runtime == {}
