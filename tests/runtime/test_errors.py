import falcon
import pytest

from apivow.runtime import ApiError, Principal
from tests.runtime.handlers import raising
from tests.support.schemas import json_content, record

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
REGISTRY = """
    http:
      invalid_request: {status: 400}
      unauthorised: {status: 401, answers: [missing_token, invalid_token]}
      pet_not_found: {status: 404, description: No such pet.}
      slow_down: {status: 429, retry: after_delay}
"""
OK_ERROR = record("ok", "error", ok={"const": False}, error=TEXT, code=TEXT)
OK_ERROR["properties"] |= {"retryAfterSec": WHOLE, "hint": TEXT}
MESSAGE = "Invalid body field `name`: it is required."


def service(project, error_schema):
    responses = {"204": {"description": "Done"}}
    if error_schema:
        responses["default"] = {"description": "Failed", **json_content(error_schema)}
    operation = {"requestBody": json_content(record("name")), "responses": responses}
    paths = {
        "/pets": {"post": operation | {"x-max-body-bytes": 20}},
        "/secured": {"get": {"security": [{"key": ["read"]}]}},
    }
    schemes = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    return project.spec({"paths": paths, "components": schemes}, errors=REGISTRY).generate()


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (
            None,
            {"type": "about:blank", "title": "Bad Request", "status": 400}
            | {"code": "invalid_request", "field": "name", "detail": MESSAGE}
            | {"request_id": "r1"},
        ),
        (record(message=TEXT, requestId=TEXT), {"message": MESSAGE, "requestId": "r1"}),
        (
            record(message=TEXT, trace=TEXT | {"x-error-role": "request_id"}),
            {"message": MESSAGE, "trace": "r1"},
        ),
        (record(message=TEXT, request_id=TEXT | {"pattern": "^req_"}), {"message": MESSAGE}),
        (OK_ERROR, {"ok": False, "error": MESSAGE, "code": "invalid_request"}),
        (record("code", "message", code=WHOLE, message=TEXT), {"code": 400, "message": MESSAGE}),
        (
            record("error", error=TEXT, error_description=TEXT),
            {"error": "invalid_request", "error_description": MESSAGE},
        ),
        (
            record("error", error=record("type", type={"enum": ["x"]}, message=TEXT, param=TEXT)),
            {"error": {"type": "x", "message": MESSAGE, "param": "name"}},
        ),
        (
            record(detail={"type": "array", "items": record(loc={"type": "array"}, msg=TEXT)}),
            {"detail": [{"loc": ["name"], "msg": MESSAGE}]},
        ),
        (
            record(
                message=TEXT,
                grund=TEXT | {"x-error-role": "message"},
                art=TEXT | {"x-error-role": "code"},
            ),
            {"grund": MESSAGE, "art": "invalid_request"},
        ),
    ],
)
def test_a_refusal_uses_the_declared_body(project, schema, expected):
    response = (
        service(project, schema).client().post("/pets", json={}, headers={"X-Request-Id": "r1"})
    )

    assert response.json == expected
    assert response.content_type == f"application/{'json' if schema else 'problem+json'}"


@pytest.fixture(scope="module")
def generated(module_project):
    return service(module_project, OK_ERROR)


def test_every_failure_has_the_body_and_only_a_registered_code(generated):
    async def anyone(*_):
        return Principal(subject="a")

    client = generated.client(authenticators={"key": anyone})
    responses = [
        client.post("/pets", json={}),
        client.get("/secured"),
        client.get("/secured", headers={"Authorization": "Bearer a"}),
        client.get("/nowhere"),
        client.get("/pets"),
        client.post("/pets", json="x" * 20),
        client.post("/pets", body="x", content_type="text/plain"),
        generated.client(raising(KeyError("secret"))).post("/pets"),
        client.post("/pets"),
    ]

    assert [response.status_code for response in responses] == [
        400,
        401,
        403,
        404,
        405,
        413,
        415,
        500,
        501,
    ]
    codes = [response.json.get("code", "none") for response in responses]
    assert codes == ["invalid_request", "unauthorised", *["none"] * 7]
    for response in responses:
        assert (response.json["ok"], response.headers["Api-Version"]) == (False, "1.0.0")
        assert response.json["error"]
        assert "secret" not in response.text


def test_a_handler_raises_registered_errors(generated):
    errors = generated.module("errors")

    def answer(error):
        return generated.client(raising(error)).post("/pets")

    limited = answer(errors.SlowDown("Later.", retry_after=3, hint="Upgrade.", stray="secret"))
    assert (limited.status_code, limited.headers["Retry-After"]) == (429, "3")
    assert limited.json == {
        "ok": False,
        "error": "Later.",
        "code": "slow_down",
        "retryAfterSec": 3,
        "hint": "Upgrade.",
    }
    assert answer(errors.PetNotFound).json["error"] == "No such pet."
    assert answer(ApiError("Taken.", status=409)).json == {"ok": False, "error": "Taken."}
    assert answer(falcon.HTTPConflict()).json == {"ok": False, "error": "Conflict"}


def test_an_unexpected_error_is_logged_with_its_traceback(generated, caplog):
    generated.client(raising(KeyError("cause"))).post("/pets")

    assert "postPets failed" in caplog.text
    assert "KeyError: 'cause'" in caplog.text
