import json

import pytest

from apivow.runtime import Settings
from tests.support.servers import serving_app

PATHS = [
    *("/", "/users/{id}", "/users/me", "/users/{user-id}/posts", "/users/me/{tab}/x"),
    *("/jobs/{id}", "/jobs/{id}:cancel", "/files/{name}", "/files/{name}.json"),
    *("/diff/{base}...{head}", "/books('{id}')", "/café", "/slash/", "/runs?beta=true", "/runs"),
    *("/copy#second", "/copy", "/only?mode=a"),
]


@pytest.fixture(scope="module")
def generated(module_project):
    def operation(path):
        names = [piece.partition("}")[0] for piece in path.split("{")[1:]]
        parameters = [{"name": n, "in": "path", "required": True, "schema": {}} for n in names]
        content = {"application/json": {}}
        responses = {"200": {"description": "Who answered", "content": content}}
        return {"operationId": path, "parameters": parameters, "responses": responses}

    module_project.spec(
        {"paths": {path: {"get": operation(path)} for path in PATHS}},
        versions="""
            headers: {api_version: Shop-Version}
            majors: {v1: {prefix: /api/v1, aliases: [/api]}}
        """,
    )
    return module_project.generate()


def identify(request, context):
    return [context.operation, *vars(request).values()]


@pytest.fixture(scope="module")
def client(generated):
    with serving_app(generated.app(identify, release="7.0")) as client:
        yield client


@pytest.mark.parametrize("prefix", ["/api/v1", "/api"])
@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("", ["/"]),
        ("/", ["/"]),
        ("/users/me", ["/users/me"]),
        ("/users/%6De", ["/users/me"]),
        ("/users/7", ["/users/{id}", "7"]),
        ("/users/a%2Fposts", ["/users/{id}", "a/posts"]),
        ("/users/a%252F", ["/users/{id}", "a%2F"]),
        ("/users/me/posts", ["/users/{user-id}/posts", "me"]),
        ("/jobs/7:cancel", ["/jobs/{id}:cancel", "7"]),
        ("/jobs/7%3Acancel", ["/jobs/{id}", "7:cancel"]),
        ("/books(%277%27)", ["/books('{id}')", "7"]),
        ("/jobs/7:other", ["/jobs/{id}", "7:other"]),
        ("/files/a.b.json", ["/files/{name}.json", "a.b"]),
        ("/files/.json", ["/files/{name}", ".json"]),
        ("/diff/v1.0...main", ["/diff/{base}...{head}", "v1.0", "main"]),
        ("/café", ["/café"]),
        ("/slash/", ["/slash/"]),
        ("/runs?x=1&beta=true", ["/runs?beta=true"]),
        ("/runs?beta=false", ["/runs"]),
        ("/copy", ["/copy"]),
    ],
)
def test_each_url_reaches_its_own_operation(client, prefix, url, expected):
    assert client.get(prefix + url).json() == expected


@pytest.mark.parametrize("url", ["/users/me", "/api/users/", "/api/diff/a", "/api/only?mode=b"])
def test_other_urls_are_404_with_the_version_headers(client, url):
    response = client.get(url)

    assert response.status_code == 404
    assert (response.headers["Shop-Version"], response.headers["Server-Version"]) == (
        "1.0.0",
        "7.0",
    )


@pytest.mark.parametrize("method", ["DELETE", "OPTIONS", "PURGE"])
def test_other_methods_are_405(client, method):
    response = client.request(method, "/api/users/me")

    assert (response.status_code, response.headers["Allow"]) == (405, "GET, HEAD")


def test_paths_that_the_wire_cannot_tell_apart_are_named_and_listed(generated, module_project):
    [warning] = module_project.load().warnings
    routes = json.loads(module_project.run("routes", "--format", "json").stdout)

    assert "`GET /copy#second` from `GET /copy`" in warning.message
    assert [route["operation"] for route in routes] == PATHS * 2
    assert {"/api/v1/copy#second", "/api/runs?beta=true"} <= {route["path"] for route in routes}


def test_the_document_is_served_with_an_etag(generated, client):
    response = client.get("/api/openapi.json")
    again = client.get("/api/v1/openapi.json", headers={"If-None-Match": response.headers["ETag"]})

    assert response.content == (generated.folder / "v1/openapi.json").read_bytes()
    assert again.status_code == 304


def test_users_add_ordinary_middleware_and_routes(generated):
    class Stamp:
        async def process_request(self, req, resp):
            req.path = req.path.replace("/old/", "/api/")
            resp.set_header("Stamp", "yes")

    class Mine:
        async def on_get(self, req, resp, **params):
            resp.media = ["mine", *params.values()]

    client = generated.client(identify, middleware=[Stamp()])
    for template in ("/metrics/{name}", "/api/jobs/count", "/api/users/me"):
        client.app.add_route(template, Mine())

    assert client.get("/old/users/a%25").json == ["/users/{id}", "a%"]
    assert client.get("/metrics/up").json == ["mine", "up"]
    assert client.get("/api/jobs/count").json == ["mine"]
    assert client.get("/api/users/me").json == ["/users/me"]
    assert {"Stamp", "Shop-Version"} <= set(map(str.title, client.get("/metrics/up").headers))


def test_cors_is_off_until_an_origin_is_named(generated):
    origin = {"Origin": "https://app.example"}
    preflight = origin | {"Access-Control-Request-Method": "GET"}
    client = generated.client(identify, settings=Settings(cors_origins=["https://app.example"]))

    refusal = client.get("/nowhere", headers=origin).headers
    assert refusal["Access-Control-Allow-Origin"] == "https://app.example"
    assert "Shop-Version" in refusal["Access-Control-Expose-Headers"]
    assert (refusal["Vary"], refusal.get("Access-Control-Allow-Credentials")) == ("Origin", None)
    allowed = client.options("/api/runs", headers=preflight).headers
    assert allowed["Access-Control-Allow-Methods"] == "GET, HEAD"
    for response in (
        client.get("/api/runs", headers={"Origin": "https://other.example"}),
        generated.client(identify).options("/api/runs", headers=preflight),
    ):
        assert "Access-Control-Allow-Origin" not in response.headers


def test_settings_come_from_pyproject(project):
    project.spec("paths: {}").write({"pyproject.toml": '[tool.apivow]\ncors_origins = ["*"]'})

    response = project.generate().client().get("/", headers={"Origin": "https://app.example"})

    assert response.headers["Access-Control-Allow-Origin"] == "*"
