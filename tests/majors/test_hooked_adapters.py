"""A hook that checks requests, where an adapter stands between the caller and the handlers."""

import pytest
from falcon.testing import TestClient

from apivow.runtime import ApiError, hook


def document(major, operation, parameter, content):
    get = {
        "operationId": operation,
        "tags": ["notes"],
        "parameters": [{"name": parameter, "in": "query", "schema": {"type": "string"}}],
        "responses": {"200": {"description": "Read", "content": content}},
    }
    info = {"title": "Notes", "version": f"{major}.0.0"}
    return {"openapi": "3.2.0", "info": info, "paths": {f"/{operation}": {"get": get}}}


@pytest.fixture(scope="module")
def generated(module_project):
    text = {"type": "string"}
    old = document(1, "many", "owners", {"application/jsonl": {"itemSchema": text}})
    new = document(2, "one", "owner", {"application/json": {"schema": text}})
    versions = "{implemented: v2, majors: {v1: {prefix: /v1}, v2: {prefix: /v2}}}"
    return (
        module_project.spec(old, versions=versions).write({"spec/v2/openapi.json": new}).generate()
    )


@hook
def owner(call):
    if (name := getattr(call.request, "owner", None)) == "other":
        raise ApiError(f"Not {call.operation} at {call.path} for {call.major}.", status=403)
    return name


def app_of(generated, *, is_lazy=False):
    async def adapt(request, context, handlers):
        one = generated.module("v2.api.notes").OneRequest
        notes = (
            await handlers.notes.one(one(owner=name), context) for name in request.owners.split()
        )
        return notes if is_lazy else [note async for note in notes]

    adapters = generated.module("v1.adapters").Adapters(many=adapt)
    return generated.app(lambda _, context: str(owner.of(context)), v1=adapters)


def test_an_app_with_adapters_must_say_how_its_hooks_run(generated):
    @hook
    def transaction(_):
        yield

    with pytest.raises(ValueError, match="An adapter answers v1's many"):
        app_of(generated).add_hook(owner)
    with pytest.raises(ValueError, match="transaction yields"):
        app_of(generated).add_hook(transaction, adapters="each_handler")


def test_a_check_runs_before_each_handler_that_an_adapter_calls(generated):
    app, counted = app_of(generated), []
    app.add_hook(hook(lambda call: counted.append(call.operation)), adapters="once")
    app.add_hook(owner, adapters="each_handler")
    client = TestClient(app)

    assert client.get("/v1/many?owners=a+b").text.split() == ['"a"', '"b"']
    refusal = client.get("/v1/many?owners=a+other")
    assert (refusal.status_code, "Not one at /one for v1." in refusal.text) == (403, True)
    assert client.get("/v2/one?owner=other").status_code == 403
    assert counted == ["many", "many", "one"]


def test_it_runs_for_a_handler_that_is_called_once_the_stream_has_begun(generated):
    app = app_of(generated, is_lazy=True)
    app.add_hook(owner, adapters="each_handler")

    assert TestClient(app).get("/v1/many?owners=a").text == '"a"\n'
    with pytest.raises(ApiError, match="Not one"):
        TestClient(app).get("/v1/many?owners=a+other")


@pytest.mark.parametrize("name", ["a", "other"])
def test_the_headers_that_it_sets_before_a_handler_are_sent(generated, name):
    @hook
    def checked(call):
        call.headers["Checked"] = call.operation

    app = app_of(generated)
    app.add_hook(checked, owner, adapters="each_handler")

    assert TestClient(app).get(f"/v1/many?owners={name}").headers["Checked"] == "one"
