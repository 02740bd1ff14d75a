"""`x-failure-statuses`, `x-error-values` and lists of bad fields, from `init` to the wire."""

import json

import pytest
import yaml

from apivow.project.adoption import adopt
from apivow.project.creation import creating
from apivow.runtime import ApiError
from tests.support.gate import report_of
from tests.support.projects import HEAD, NO_SDKS, PLAIN_FIXTURE, Project

SPEC = """
paths:
  /a:
    post:
      operationId: a
      parameters: [{name: n, in: query, schema: {type: integer}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [x]}}}
      responses: &responses
        '204': {description: Done.}
        '422': {$ref: '#/components/responses/Error'}
        '429': &slow
          description: Slow down.
          content: {application/json: {schema: {properties: {reason: {type: string}}}}}
  /b:
    get:
      parameters: &n [{name: n, in: query, schema: {type: integer}}]
      responses: *responses
  /c:
    get:
      parameters: *n
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/Error'}
        '429': *slow
  /d:
    get: {security: [{token: []}], responses: {'204': {description: Done.}, '429': *slow}}
components:
  securitySchemes: {token: {type: http, scheme: bearer}}
  responses:
    Error:
      description: No.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    Error:
      type: object
      required: [error, help]
      properties:
        help: {type: string}
        error:
          oneOf:
            - {$ref: '#/components/schemas/Crash'}
            - required: [type, message, wait]
              properties: {type: {const: rate_limit_error}}
            - required: [type, message]
              properties:
                type: {enum: [card_error, authentication_error, invalid_request_error]}
        errors:
          type: array
          items:
            required: [code]
            properties: {code: {type: string}, field: {type: string}, message: {type: string}}
    Crash:
      type: object
      required: [type, message]
      properties: {type: {const: api_error}, message: {type: string}}
"""
VALUES, CHANGED = "x-error-values: {error.type: {%s}}", "error-body-changed"


@pytest.fixture(scope="module")
def adopted(module_project):
    adoption = adopt(module_project.spec(SPEC).root / "spec/v1/openapi.yaml")
    with creating(module_project.root / "new", adoption):
        pass
    project = Project(module_project.root / "new").write({"pyproject.toml": NO_SDKS})
    return project, project.generate(), " ".join(found.text for found in adoption.announcements)


def test_init_writes_its_guesses_down_and_announces_them(adopted):
    project, _, announced = adopted
    actions = yaml.safe_load(project.read("spec/v1/overlay.yaml"))["actions"]
    actions = [action for action in actions if "x-sdk-name" not in action["update"]]
    kinds = {"4XX": "invalid_request_error", "401": "authentication_error", "5XX": "api_error"}
    assert [(action["target"], action["update"]) for action in actions] == [
        ("$", {"x-failure-statuses": {"invalid_request": 422}}),
        ("$.paths['/c'].get", {"x-failure-statuses": {"invalid_request": 400}}),
        ("$.components.schemas.Error.properties.errors", {"x-error-role": "violations"}),
        ("$", {"x-error-values": {"error.type": kinds}}),
        ("$", {"x-error-values": {"errors.code": {"required": "missing", "default": "invalid"}}}),
    ]
    assert "#/components/schemas/Error" in project.read("spec/versions.yaml")
    assert "gets 422, or 400 from `GET /c`" in announced
    assert "leave `help` empty" in announced


@pytest.mark.parametrize(
    ("url", "status", "kind"),
    [
        ("/b?n=x", 422, "invalid_request_error"),
        ("/c?n=x", 400, "invalid_request_error"),
        ("/d", 401, "authentication_error"),
        ("/nowhere", 404, "invalid_request_error"),
        ("/b", 501, "api_error"),
    ],
)
def test_the_status_and_the_body_follow_the_spec(adopted, url, status, kind):
    response = adopted[1].client().simulate_get(url)
    assert (response.status_code, response.json["error"]["type"]) == (status, kind)
    assert ("errors" in response.json) is ("n=x" in url)


def test_each_bad_field_is_listed(adopted):
    errors = adopted[1].client().simulate_post("/a?n=x", json={}).json["errors"]
    assert [(bad["field"], bad["code"]) for bad in errors] == [("n", "invalid"), ("x", "missing")]
    assert errors[1]["message"] == "Invalid `x` in the body: it is required."


def test_a_handler_overrules_a_value(adopted):
    def decline(_request, _context):
        raise ApiError("Declined.", status=402, type="card_error")

    assert adopted[1].client(decline).simulate_get("/b").json["error"]["type"] == "card_error"


def test_the_keys_and_the_true_statuses_are_published(adopted):
    document = adopted[1].document()
    operation = document["paths"]["/b"]["get"]
    assert operation["x-failure-statuses"] == {"invalid_request": 422}
    assert "400" not in operation["responses"]
    assert document["x-error-values"]["error.type"]["5XX"] == "api_error"


def test_a_code_answers_only_with_its_own_status(project):
    errors = (
        "http: {bad: {status: 422, answers: [invalid_request]}, invalid_request: {status: 400}}"
    )
    spec = """
    paths:
      /a:
        parameters: [{name: n, in: query, required: true, schema: {type: integer}}]
        get: {x-failure-statuses: {invalid_request: 422}, responses: {'204': {description: A.}}}
        put: {responses: {'204': {description: A.}}}
    """
    client = project.spec(spec, errors=errors).generate().client()
    answers = [client.simulate_request(method, "/a").json for method in ("GET", "PUT")]
    assert [(a["status"], a["code"]) for a in answers] == [(422, "bad"), (400, "invalid_request")]
    [error] = project.spec(spec.replace("422", "409")).errors()
    assert error.message == "`bad` has status 422, but `invalid_request` is a 400."


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"error.typ": {"4XX": "card_error"}}, "No error body has a property at `error.typ`"),
        ({"error.type": {"4XX": "card_error", "404": "gone"}}, "No error body accepts `gone`"),
        ({"error.type": {"requierd": "card_error"}}, "`requierd` is neither a status nor"),
        ({"error.type": {"200": "card_error"}}, "must map each path"),
        ("card_error", "must map each path"),
    ],
)
def test_a_value_that_would_never_be_sent_is_refused(project, values, message):
    [error] = project.spec(f"x-error-values: {json.dumps(values)}{SPEC}").errors()
    assert message in error.message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("", "x-failure-statuses: {invalid_request: 400}", set()),
        ("", "x-failure-statuses: {invalid_request: 422}", {"error-replaced"}),
        ("x-failure-statuses: {missing_token: 403}", "", {"error-replaced"}),
        ("", VALUES % "4XX: card_error", set()),
        (VALUES % "4XX: card_error", VALUES % "4XX: card_error, 5XX: api_error", set()),
        (VALUES % "4XX: card_error", VALUES % "4XX: card_error, 404: api_error", {CHANGED}),
        (VALUES % "4XX: card_error", "", {CHANGED}),
    ],
)
def test_the_gate_refuses_what_callers_would_see_change(project, old, new, rules):
    project.write({"old.yaml": HEAD + old + SPEC, "new.yaml": HEAD + new + SPEC})
    status, report = report_of(project.root, "diff", "old.yaml", "new.yaml")
    assert {found["rule"] for found in report["findings"]} - {"detail-changed"} == rules
    assert status == bool(rules)


@pytest.mark.fuzzing
def test_the_drift_tests_and_the_fuzzer_know_the_statuses(project):
    statuses = "{invalid_request: 409, unsupported_media_type: 400, missing_token: 403}"
    project.spec(f"x-failure-statuses: {statuses}{SPEC}").generate()
    for file in (project.root / "handlers").glob("*.py"):
        file.write_text(file.read_text().replace("raise Unimplemented", "return None"))
    project.write(PLAIN_FIXTURE)
    drift = project.run("-q", "generated", "-k", "not credential_for", module="pytest")
    assert drift.returncode == 0, drift.stdout
    fuzzed = project.run("fuzz", "--examples", 5)
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr


def test_stated_values_replace_the_number_in_a_textual_status(project):
    spec = """
        x-error-values: {status: {405: UNIMPLEMENTED}}
        paths:
          /a:
            get:
              responses:
                204: {description: Done}
                default:
                  description: An error
                  content:
                    application/json:
                      schema: {properties: {message: {type: string}, status: {type: string}}}
    """
    client = project.spec(spec).generate().client()

    assert [client.put(path).json["status"] for path in ("/a", "/b")] == ["UNIMPLEMENTED", "404"]
