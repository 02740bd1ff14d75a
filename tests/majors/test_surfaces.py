import json

import pytest
from falcon.testing import TestClient

from apivow.runtime import Principal, Settings
from tests.support.projects import HEAD

VERSIONS = """
majors:
  v1: {prefix: /api/v1}
surfaces:
  pages: {prefix: ""}
  tools: {prefix: /mcp, aliases: [/mcp/v1]}
"""
PAGES = """
openapi: 3.1.0
info: {title: Pages, version: "7"}
paths:
  /sign-in:
    get:
      operationId: showSignIn
      tags: [account]
      responses:
        "200": {description: A form., content: {text/html: {schema: {type: string}}}}
    post:
      operationId: signIn
      tags: [account]
      responses:
        "303":
          description: Signed in.
          headers:
            Location: {required: true, schema: {type: string}}
            Set-Cookie: {required: true, schema: {type: string}}
"""
TOOLS = """
paths:
  /:
    post:
      operationId: call
      tags: [rpc]
      security: [{key: [tools.call]}]
      responses:
        "200": {description: The caller., content: {application/json: {schema: {type: string}}}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
"""


def write(project, versions=VERSIONS):
    project.spec("paths: {/ping: {get: {responses: {204: {description: Up.}}}}}", versions=versions)
    return project.write(
        {"spec/pages/openapi.yaml": PAGES, "spec/tools/openapi.yaml": HEAD + TOOLS}
    )


@pytest.fixture(scope="module")
def client(module_project):
    generated = write(module_project).generate()
    account = generated.module("pages.api.account")

    class Account(account.AccountApi):
        async def show_sign_in(self, request, context):
            return "<form></form>"

        async def sign_in(self, request, context):
            return account.SignIn303(location="/home", set_cookie="id=1; HttpOnly")

    class Rpc(generated.module("tools.api.rpc").RpcApi):
        async def call(self, request, context):
            return context.principal.subject

    async def key(token, _request):
        return Principal(subject="member", scopes={token})

    app = generated.app(
        authenticators={"key": key},
        pages=generated.module("pages.routes").Handlers(account=Account()),
        tools=generated.module("tools.routes").Handlers(rpc=Rpc()),
    )
    return TestClient(app)


def test_a_page_redirects_and_sets_a_cookie(client):
    assert client.get("/sign-in").headers["Content-Type"] == "text/html; charset=utf-8"
    response = client.post("/sign-in")

    assert (response.status_code, response.headers["Location"]) == (303, "/home")
    assert response.cookies["id"].value == "1"


@pytest.mark.parametrize("path", ["/mcp", "/mcp/v1"])
def test_a_surface_has_aliases_and_the_shared_authenticators(client, path):
    assert client.post(path, headers={"Authorization": "Bearer tools.call"}).json == "member"
    assert client.post(path, headers={"Authorization": "Bearer other"}).status_code == 403


def test_a_surface_answers_only_for_its_own_paths(client):
    assert client.delete("/sign-in").headers["Api-Version"] == "7"
    assert client.get("/elsewhere").headers["Api-Version"] == "1.0.0"
    assert client.get("/openapi.json").status_code == 404


def test_a_surface_can_be_kept_from_other_origins(project):
    versions = 'surfaces: {pages: {prefix: "", cors: false}, tools: {prefix: /mcp}}'
    client = write(project, versions).generate().client(settings=Settings(cors_origins=["*"]))
    origin = {"Origin": "https://elsewhere.example"}
    preflight = origin | {"Access-Control-Request-Method": "POST"}

    for path, allowed in (("/sign-in", None), ("/mcp", "*")):
        for response in client.post(path, headers=origin), client.options(path, headers=preflight):
            assert response.headers.get("Access-Control-Allow-Origin") == allowed


@pytest.mark.slow
def test_the_stubs_type_check_and_the_routes_are_listed(client, module_project):
    assert module_project.lint_findings() == ""
    rows = json.loads(module_project.run("routes", "--format", "json").stdout)

    assert {("/sign-in", "pages"), ("/mcp/v1", "tools")} <= {(r["path"], r["major"]) for r in rows}


@pytest.mark.parametrize(
    ("versions", "message"),
    [
        ("surfaces: {errors: {}}", "cannot be called `errors`"),
        ("surfaces: {v2: {}}", "cannot be called `v2`"),
        ("surfaces: {oauth: {}}", "spec/oauth/openapi.yaml does not exist"),
        ("{implemented: pages, surfaces: {pages: {}}}", "`pages` is not a major"),
    ],
)
def test_a_bad_declaration_is_refused(project, versions, message):
    [error] = write(project, versions).errors()

    assert message in error.message
