from urllib.parse import unquote

import pytest
from falcon.testing import TestClient

SPEC = """
    servers: [{url: /api}]
    paths:
      /files/{name}:
        get:
          x-mcp: true
          parameters: [{name: name, in: path, required: true, schema: {type: string}}]
          responses: {200: {description: Name, content: {text/plain: {schema: {type: string}}}}}
      /secret:
        get: {x-mcp: true, security: [bearer: []], responses: {204: {description: Done}}}
    components: {securitySchemes: {bearer: {type: http, scheme: bearer}}}
"""


class Health:
    async def on_get(self, req, resp):
        resp.text = req.uri


@pytest.fixture(scope="module")
def app(module_project):
    app = module_project.spec(SPEC).generate().app(lambda request, _: request.name)
    app.add_route("/health", Health())
    return app


def under(app, root, joined=None):
    """A client of the app behind a proxy. The server puts `joined` back before each path."""

    async def mounted(scope, receive, send):
        if scope["type"] == "http":
            raw = (root if joined is None else joined) + scope["raw_path"].decode()
            scope |= {"root_path": unquote(root), "path": unquote(raw), "raw_path": raw.encode()}
        await app(scope, receive, send)

    return TestClient(mounted)


@pytest.mark.parametrize(
    ("root", "joined"),
    [
        ("/shop", None),
        ("/a/b", None),
        ("/shop/", None),
        ("/shop/", "/shop"),
        ("/", None),
        ("/caf%C3%A9", None),
        ("/api", None),
        ("/shop", ""),
        ("/ap", ""),
        ("/api", ""),
    ],
)
def test_routes_are_found_under_the_root(app, root, joined):
    response = under(app, root, joined).get("/api/files/a%2Fb")

    assert (response.status_code, response.text) == (200, "a/b")


def test_the_root_may_be_part_of_the_specs_prefix(app):
    client = under(app, "/api")

    assert client.get("/files/a").text == "a"
    assert client.get("/openapi.json").json["servers"] == [{"url": "/api"}]
    assert client.get("/health", host="x").text == "http://x/api/health"


def test_the_urls_that_are_given_out_have_the_root(app):
    client = under(app, "/shop")
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    refusal = client.post("/mcp", json=ping, headers={"Authorization": "Bearer bad"})

    assert 'oauth-protected-resource/shop/mcp"' in refusal.headers["WWW-Authenticate"]
    assert client.get("/api/openapi.json").json["servers"] == [{"url": "/shop/api"}]
    assert '<html data-root-path="/shop"' in client.get("/api/reference.html").text
    assert TestClient(app).get("/api/openapi.json").json["servers"] == [{"url": "/api"}]
