"""A path parameter that spans segments, from the spec to the router, the gate, lint and SDKs."""

import json

import pytest

from tests.support.drivers import LANGUAGES, WITH_SDKS, Misuse, driving
from tests.support.gate import report_of
from tests.support.mcp import message, post
from tests.support.servers import serving_app
from tests.support.wires import reply, scripted


def get(name, variable="key", method="get", schema=None, **keys):
    schema = schema or {"type": "string", "examples": ["a b/c"]}
    parameter = {"name": variable, "in": "path", "required": True, "schema": schema, **keys}
    operation = {"operationId": name, "x-sdk-name": f"paths.{name}", "x-mcp": True}
    operation |= {"parameters": [parameter], "responses": {"204": {"description": "Done"}}}
    return {method: operation}


SPANS = {"x-multi-segment": True}
PATHS = {
    "/aws/{key+}": get("aws"),
    "/s3/{key+}": get("s3", "key+"),
    "/google/{+key}:cancel": get("google"),
    "/spring/{*key}": get("spring"),
    "/starlette/{key:path}": get("starlette"),
    "/grpc/{key=**}": get("grpc"),
    "/azure/{key}/providers": get("azure", **{"x-ms-skip-url-encoding": True}),
    "/branches/{key}": get("branch", **SPANS) | get("drop", method="delete"),
    "/branches/{key}/protection": get("protection", **SPANS),
    "/branches/{key}/log": get("log"),
}


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.write(WITH_SDKS).spec({"paths": PATHS}, mcp="{}").generate()


@pytest.fixture(scope="module")
def call(generated):
    """The operation and value that a raw path reaches, or else the status."""
    seen = []
    app = generated.app(lambda request, context: seen.append((context.operation, request.key)))
    with serving_app(app) as client:

        def call(path, method="GET"):
            response = client.request(method, "/", extensions={"target": path.encode()})
            return seen.pop() if seen else response.status_code

        call.client, call.seen = client, seen
        yield call


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        *((f"/{n}/a/b", (n, "a/b")) for n in ("aws", "s3", "spring", "starlette", "grpc")),
        ("/google/a/b:cancel", ("google", "a/b")),
        ("/google/a/b%3Acancel", ("google", "a/b")),
        ("/azure/a/providers/b/providers", ("azure", "a/providers/b")),
        ("/aws/a", ("aws", "a")),
        ("/aws/a%2Fb/%252F//..c/", ("aws", "a/b/%2F//..c/")),
        ("/aws/", 404),
        ("/aws/" + "a/" * 200, 404),
        *(
            (f"/aws/{key}", 400)
            for key in ("..", "a/../b", "a/%2e%2E", "a%2F.%2Fb", "/etc", "%2Fa")
        ),
        ("/branches/a/b/protection", ("protection", "a/b")),
        ("/branches/a/b%2Fprotection", ("branch", "a/b/protection")),
        ("/branches/a/log", ("log", "a")),
        ("/branches/a/b/log", ("branch", "a/b/log")),
    ],
)
def test_routing(call, path, outcome):
    assert call(path) == outcome


def test_methods_of_one_path_may_differ(call):
    assert call("/branches/a", "DELETE") == ("drop", "a")
    assert call("/branches/a/b", "DELETE") == 405


def test_a_tool_follows_the_same_rule(call):
    def is_error(key):
        sent = message("tools/call", name="aws", arguments={"key": key})
        return post(call.client, sent).json()["result"]["isError"]

    assert (is_error("a/b"), is_error("a/../b")) == (False, True)
    assert call.seen.pop() == ("aws", "a/b")


def test_the_published_document_is_plain_openapi(generated):
    (parameter,) = generated.document()["paths"]["/s3/{key}"]["get"]["parameters"]
    assert (parameter["name"], parameter["x-multi-segment"]) == ("key", True)
    (page,) = (generated.folder / "v1").glob("*.html")
    assert "/aws/a%20b/c" in page.read_text("utf-8")


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_sdk_escapes_slashes_only_where_another_path_could_match(generated, language):
    with driving(language, generated) as sdk, scripted(reply(204), reply(204)) as server:
        sdk.connect(server.url)
        sdk.call("paths.aws", "a b/%2F")
        sdk.call("paths.branch", "a/protection")
        with pytest.raises(Misuse):
            sdk.call("paths.aws", "a/../b")
    assert [seen.path for seen in server.seen] == ["/aws/a%20b/%252F", "/branches/a%2Fprotection"]


def findings(tmp_path, command, *sides):
    for index, paths in enumerate(sides):
        head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "1.0.0"}}
        (tmp_path / f"{index}.json").write_text(json.dumps(head | {"paths": paths}))
    _, report = report_of(tmp_path, command, *(f"{index}.json" for index in range(len(sides))))
    return {finding["rule"] for finding in report["findings"]}


FILES = {"/files/{key+}": get("files")}
LISTED = {"/files/{key+}": get("files", schema={"enum": ["a/lock", "b"]})}
LOCK = {"/files/{key}/lock": get("lock")}


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (FILES, {"/files/{key}": get("files", **SPANS)}, set()),
        (FILES, {"/files/{key}": get("files")}, {"style-changed"}),
        ({"/files/{key}": get("files")}, FILES, {"detail-changed"}),
        (FILES, FILES | LOCK, {"route-overlapped"}),
        (FILES, FILES | {"/files/{key+}/lock": get("lock")}, {"route-overlapped"}),
        (FILES, FILES | {"/{key+}": get("rest")}, set()),
        (LISTED, LISTED | LOCK, {"route-shadowed"}),
        (LOCK, FILES | LOCK, set()),
    ],
)
def test_the_gate(tmp_path, old, new, rules):
    assert findings(tmp_path, "diff", old, new) - {"operation-added", "tool-added"} == rules


def test_lint_finds_the_values_that_go_elsewhere(tmp_path):
    assert findings(tmp_path, "lint", FILES) == set()
    assert findings(tmp_path, "lint", FILES | LOCK) == {"route-reserves-value"}
    assert findings(tmp_path, "lint", LISTED | LOCK) == {"route-unreachable"}
