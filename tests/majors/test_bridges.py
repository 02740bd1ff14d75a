import datetime as dt

import pytest

from apivow.compat import fits
from apivow.ir.api import apis_of
from apivow.runtime import ABSENT, ApiError, converted
from tests.support.majors import content

VERSIONS = "{implemented: v2, majors: {v1: {prefix: /v1}, v2: {prefix: /v2}}}"
TEXT = {"type": "string"}
OPEN = {"additionalProperties": True}
DONE = {"204": {"description": "Done."}}


def adapted(project):
    contract = project.load().contract
    return fits(contract, apis_of(contract))["v1"].adapted


def record(*names, **keywords):
    return {"type": "object", "properties": dict.fromkeys(names, TEXT), **keywords}


def takes(schema, media_type="application/json"):
    return {"requestBody": content(schema, media_type)}


def gives(schema, status="200", media_type="application/json"):
    return {"responses": {status: content(schema, media_type)}}


def variant(tag):
    return {"type": "object", "required": ["type"], "properties": {"type": {"const": tag}}}


def majors(project, old, new):
    for name, operation in (("v1", old), ("v2", new)):
        document = {
            "openapi": "3.1.0",
            "info": {"title": "Test", "version": name},
            "paths": {"/it": {"post": {"operationId": "act", "responses": DONE, **operation}}},
        }
        project.write({f"spec/{name}/openapi.json": document})
    return project.write({"spec/versions.yaml": VERSIONS})


def client_of(project, old, new, handler):
    generated = majors(project, old, new).generate()
    modules = generated.module("v2.api.it"), generated.module("v2.models")
    return generated.client(lambda request, context: handler(request, *modules))


def model_with(field, models):
    return next(
        each for each in vars(models).values() if field in getattr(each, "model_fields", ())
    )


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (takes(record("a", **OPEN)), takes(record("a")), "would be dropped"),
        (gives({"type": "array"}), gives({"type": "array", "items": record("secret")}), "secret"),
        (
            gives({"anyOf": [record("a"), {"type": "object", "additionalProperties": TEXT}]}),
            gives({"anyOf": [record("a", "b"), {"type": "object", "additionalProperties": TEXT}]}),
            "cannot be bridged",
        ),
        (
            gives({"oneOf": [variant("a"), variant("b")], "x-extensible-union": True}),
            gives({"oneOf": [*map(variant, "abc")], "x-extensible-union": True}),
            "only one major has `c`",
        ),
        (gives(TEXT), gives(TEXT, "201"), "status"),
        ({}, {"operationId": "renamed"}, "v2 has no handler for `act`"),
        ({}, {"x-retired": True}, "v2 has no handler for `act`"),
        ({}, {"x-meaning-changed-in": ["v2"]}, "Its meaning changed in v2"),
    ],
)
def test_what_a_bridge_would_lose_or_leak_needs_an_adapter(project, old, new, reason):
    reasons = adapted(majors(project, old, new))

    assert reason in " ".join(reasons["act"])


def test_a_change_of_meaning_that_both_majors_share_is_bridged(project):
    marked = {"x-meaning-changed-in": ["v1"]}

    assert adapted(majors(project, marked, marked)) == {}


def test_values_cross_exactly_and_new_inputs_take_their_defaults(project):
    day = {"name": "X-Day", "in": "header", "schema": {"type": "string", "format": "date"}}
    tags = {"name": "tags", "in": "query", "schema": {"type": "array", "default": ["new"]}}
    known = {"n": {"type": "integer"}, "a": {"type": ["string", "null"]}}
    known["b"] = known["a"]
    seen = []
    client = client_of(
        project,
        {"parameters": [day], **takes({"properties": known})},
        {
            "parameters": [{**day, "name": "x-day"}, tags],
            **takes({"properties": {**known, "admin": {"type": "boolean", "default": False}}}),
        },
        lambda request, *_: seen.append(request),
    )
    body = {"n": 2**63 - 1, "a": None, "admin": True}
    client.post("/v1/it?tags=mine", json=body, headers={"X-Day": "2030-01-02"})
    client.post("/v1/it")
    full, empty = seen

    assert (full.x_day, full.tags) == (dt.date(2030, 1, 2), ["new"])
    assert vars(full.body) == {"n": 2**63 - 1, "a": None, "b": ABSENT, "admin": False}
    assert (empty.x_day, empty.body) == (None, None)


def test_a_file_crosses_as_it_is(project):
    form = takes({"properties": {"file": {**TEXT, "format": "binary"}}}, "multipart/form-data")
    seen = []
    client = client_of(project, form, form, lambda request, *_: seen.append(request.body.file))
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="x"\r\n\r\n\xff\r\n--b--'
    client.post("/v1/it", body=part, content_type="multipart/form-data; boundary=b")

    assert [(file.filename, file.data) for file in seen] == [("x", b"\xff")]


def test_only_the_callers_own_fields_and_headers_come_back(project):
    def answer(*names):
        schema = {"properties": {"items": {"type": "array", "items": record(*names, title="Item")}}}
        headers = {f"X-{name}": {"schema": TEXT} for name in names}
        return {"responses": {"200": {**content(schema), "headers": headers}}}

    def handler(_, api, models):
        whole = model_with("items", models)
        return api.Act200(whole(items=[{"a": "1", "secret": "2"}]), x_a="3", x_secret="4")

    response = client_of(project, answer("a"), answer("a", "secret"), handler).post("/v1/it")

    assert (response.json, response.headers["X-a"]) == ({"items": [{"a": "1"}]}, "3")
    assert "X-secret" not in response.headers


@pytest.mark.parametrize("is_raised", [True, False])
def test_an_error_comes_in_the_callers_own_body(project, is_raised):
    def refusing(name):
        return {"responses": {**DONE, "409": content(record(name, required=[name]))}}

    def handler(_, api, models):
        if is_raised:
            raise ApiError(status=409)
        body = model_with("detail", models)
        return api.Act409(body(detail="Conflict"))

    client = client_of(project, refusing("message"), refusing("detail"), handler)

    assert client.post("/v2/it").json == {"detail": "Conflict"}
    assert client.post("/v1/it").json == {"message": "Conflict"}


def test_an_app_does_not_start_without_its_adapters_or_with_another_majors_handlers(project):
    generated = majors(project, {}, {"x-meaning-changed-in": ["v2"]}).generate()
    wiring = generated.module("app")

    with pytest.raises(TypeError, match="v1 needs adapters for act"):
        wiring.create_app(wiring.Handlers(), v1=None)
    with pytest.raises(TypeError, match="written against v1, but v2 is implemented"):
        wiring.create_app(wiring.Handlers(it=generated.module("v1.api.it").ItApi()), v1=None)


def test_converted_copies_what_two_models_share(project):
    schemas = {"Old": record("sameName", "old", **OPEN), "New": record("sameName", "new", **OPEN)}
    models = project.spec({"paths": {}, "components": {"schemas": schemas}}).generate().models
    new = models.New(same_name="1", new="2", old="unchecked", extra="3")

    assert converted(new, models.Old).model_dump() == {"sameName": "1", "extra": "3"}
    assert converted(new, models.Old, old=new.new).old == "2"
    with pytest.raises(TypeError, match="Old has no field `new`"):
        converted(new, models.Old, new="2")
