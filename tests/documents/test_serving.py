import pytest
import yaml

from apivow.runtime import Principal
from tests.sockets import game
from tests.support.commands import passes
from tests.support.projects import Generated

FILES = {"openapi.json": "application/json", "reference.html": "text/html; charset=utf-8"}
PROTOCOL = {"spec/v1/protocol.yaml": "outbound: {hello: {}}"}


def get(**keys):
    return {"get": {"responses": {"200": {"description": "Fine"}}, **keys}}


@pytest.mark.parametrize("file", [*FILES, "asyncapi.json"])
def test_each_document_is_served_under_each_prefix_with_an_etag(project, file):
    project.spec({"paths": {}}, versions="majors: {v1: {prefix: /api/v1, aliases: [/api]}}")
    client = project.write(PROTOCOL).generate().client()
    answer = client.get(f"/api/v1/{file}")
    assert answer.text == project.read(f"generated/v1/{file}")
    assert answer.headers["content-type"] == FILES.get(file, "application/json")
    assert answer.headers["content-security-policy"] == "frame-ancestors 'none'"
    again = client.get(f"/api/{file}", headers={"If-None-Match": answer.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")


def test_versions_yaml_turns_them_off(project):
    project.spec({"paths": {}}, versions="majors: {v1: {serve_documents: false}}")
    client = project.generate().client()
    assert [client.get(f"/{file}").status_code for file in FILES] == [404, 404]


def test_an_operation_moves_the_document_that_it_claims(project):
    generated = project.spec({"paths": {"/docs": get(**{"x-serves": "reference.html"})}}).generate()
    statuses = [generated.client().get(f"/{each}").status_code for each in ("docs", *FILES)]
    assert statuses == [200, 200, 404]
    responses = generated.document()["paths"]["/docs"]["get"]["responses"]
    assert list(responses["200"]["content"]) == ["text/html"]
    assert "304" in responses
    passes(project.run("diff", "spec/v1/openapi.json", "generated/v1/openapi.json"))


@pytest.mark.slow
def test_the_proto_file_is_published_as_the_text_that_is_served(project):
    document = yaml.safe_load(game.DOCUMENT)
    document["paths"]["/proto"] = get(security=[], **{"x-serves": "protocol.proto"})
    passes(project.spec(document, **{"v1/protocol": game.PROTOCOL}).run("generate"))
    generated = Generated(project.root / "generated")
    schemes = dict.fromkeys(["bearer", "cookie", "key"], print)
    response = generated.client(authenticators=schemes).get("/proto")
    published = generated.document()["paths"]["/proto"]["get"]["responses"]["200"]["content"]
    assert response.content_type == "text/plain; charset=utf-8"
    assert published == {"text/plain": {"schema": {"type": "string"}}}


def test_guarding_one_document_leaves_no_other_open(project):
    async def anyone(token, _request):
        return Principal(subject=token)

    paths = {"/spec": get(security=[{"key": []}], **{"x-serves": "openapi.json"})}
    components = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    generated = project.spec({"paths": paths, "components": components}).generate()
    client = generated.client(authenticators={"key": anyone})
    assert [client.get(f"/{each}").status_code for each in ("spec", *FILES)] == [401, 404, 404]
    assert client.get("/spec", headers={"Authorization": "Bearer a"}).status_code == 200


@pytest.mark.parametrize(("kind", "status"), [("string", 501), ("integer", 200)])
def test_a_document_never_hides_a_documented_request(project, kind, status):
    name = {"name": "name", "in": "path", "required": True, "schema": {"type": kind}}
    generated = project.spec({"paths": {"/{name}": get(parameters=[name])}}).generate()
    assert generated.client().get("/openapi.json").status_code == status


def test_claiming_a_document_that_does_not_exist_is_an_error(project):
    (error,) = project.spec({"paths": {"/a": get(**{"x-serves": "asyncapi.json"})}}).errors()
    assert error.message == "v1 has no protocol.yaml, so it has no asyncapi.json."
