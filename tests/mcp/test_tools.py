import asyncio
import json

import pytest
from falcon.testing import TestClient
from mcp import Client
from mcp.client.oauth import BearerAuth

from apivow.runtime import Settings
from tests.support.mcp import MODERN, Notes, adding, message, post
from tests.support.schemas import echo, echo_path, json_content, record
from tests.support.servers import serving_app


@pytest.fixture(scope="module")
def notes(module_project):
    return Notes(module_project, "paths: [/mcp, /api/v1/tools]")


@pytest.fixture
def client(notes):
    return TestClient(notes.app())


def call(client, name, **arguments):
    return post(client, message("tools/call", name=name, arguments=arguments)).json["result"]


def body_of(result):
    return json.loads(result["content"][0]["text"])


@pytest.mark.parametrize(
    ("mode", "has_modern", "version"),
    [
        ("legacy", True, "2025-11-25"),
        ("auto", True, MODERN),
        (MODERN, True, MODERN),
        ("auto", False, "2025-11-25"),
    ],
)
def test_the_official_client_lists_and_calls(notes, mode, has_modern, version):
    async def use(url):
        async with Client(url, mode=mode, auth=BearerAuth("all")) as mcp:
            tools = (await mcp.list_tools()).tools
            added = await mcp.call_tool("add", {"book": "b", "text": "é"})
            return mcp.protocol_version, [each.name for each in tools], added.structured_content

    with serving_app(notes.app(settings=Settings(mcp_modern=has_modern))) as http:
        seen = asyncio.run(use(str(http.base_url.join("/mcp"))))
    assert seen == (version, ["findNotes", "add"], {"id": 1, "text": "é"})


def test_a_token_lists_only_the_tools_it_may_call(client, notes):
    notes.authenticated.clear()
    listed = post(client, message("tools/list"), token="reader", path="/api/v1/tools")
    assert [each["name"] for each in listed.json["result"]["tools"]] == ["findNotes"]
    assert notes.authenticated == ["/api/v1/tools"]


def test_arguments_are_the_parameters_and_the_bodys_properties(client):
    find, add = post(client, message("tools/list")).json["result"]["tools"]
    assert list(find["inputSchema"]["properties"]) == ["book", "limit", "header_book"]
    assert (find["annotations"], "outputSchema" in find) == ({"readOnlyHint": True}, False)
    assert list(add["inputSchema"]["properties"]) == ["book", "text", "replies"]
    assert add["inputSchema"]["required"] == ["book", "text"]
    assert add["outputSchema"]["required"] == ["id", "text"]
    found = body_of(call(client, "findNotes", book="a/b", header_book="2030-01-02"))
    assert found == ["'a/b'", "3", "datetime.date(2030, 1, 2)"]


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("findNotes", {}, "`book`: it is required"),
        ("findNotes", {"book": ""}, "`book`: it is empty"),
        ("findNotes", {"book": "b", "limit": 10}, "`limit`: the value is greater than"),
        ("findNotes", {"book": "b", "limit": "5"}, "`limit`: the value is not of type"),
        ("findNotes", {"book": "b", "limt": 5}, "`limt`: it is not allowed"),
        ("add", {"book": "b"}, "`text`: it is required"),
        ("add", {"book": "b", "text": "a", "stream": True}, "`stream`: it is not allowed"),
        ("add", {"book": "b", "text": "a" * 100}, "larger than the limit of 100 bytes"),
        ("add", {"book": "b", "text": "full"}, "No room."),
        ("add", {"book": "b", "text": "bug"}, "The server could not answer."),
        ("add", {"book": "b", "text": "broken"}, "The server could not answer."),
    ],
)
def test_a_failed_call_is_a_result_that_a_model_can_read(client, name, arguments, words):
    result = call(client, name, **arguments)
    assert (result["isError"], "structuredContent" in result) == (True, False)
    assert words in body_of(result)["error"]


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/tools"])
@pytest.mark.parametrize(
    ("token", "text", "status", "details"),
    [
        (None, "a", 401, 'scope="read write", realm="api"'),
        ("wrong", "a", 401, 'scope="read write", realm="api", error="invalid_token"'),
        ("all", "expired", 401, 'scope="read write", realm="api"'),
        ("reader", "a", 403, 'error="insufficient_scope", scope="write"'),
    ],
)
def test_a_refused_token_is_pointed_to_its_urls_metadata(
    client, path, token, text, status, details
):
    answer = post(client, adding(text), token=token, path=path, host="api.test", port=81)
    metadata = f"http://api.test:81/.well-known/oauth-protected-resource{path}"
    assert answer.status_code == answer.json["error"]["code"] == status
    assert answer.headers["WWW-Authenticate"] == f'Bearer resource_metadata="{metadata}", {details}'


def test_a_public_origin_stands_in_for_the_host_header(notes):
    client = TestClient(notes.app(settings=Settings(public_origin="https://api.example.com")))
    challenge = post(client, message("ping"), token=None).headers["WWW-Authenticate"]
    assert '"https://api.example.com/.well-known/oauth-protected-resource/mcp"' in challenge


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost", "http://localhost:81", 200),
        ("api.test", "https://app.test", 200),
        ("localhost", "http://other.test", 403),
        ("rebound.test", "http://rebound.test:81", 403),
        ("localhost", "null", 403),
    ],
)
def test_origin_is_checked(notes, host, origin, status):
    client = TestClient(notes.app(settings=Settings(cors_origins=["https://app.test"])))
    answer = post(client, message("ping"), {"Origin": origin}, host=host, port=81)
    assert answer.status_code == status


def test_a_body_that_is_no_plain_object_is_one_argument(project):
    path = echo_path({"oneOf": [record("a", a={}), {"type": "integer"}]})
    path["post"] |= {"operationId": "say/again", "x-mcp": {}}
    client = project.spec({"paths": {"/echo": path}}).generate().client(echo)
    assert body_of(call(client, "say_again", body=5)) == 5
    assert "body: it is required" in body_of(call(client, "say_again"))["detail"]


def test_results_that_are_not_json(project):
    results = {"text/plain": "é", "image/png": b"png", "application/zip": b"zip", None: None}
    paths = {
        f"/{index}": {
            "get": {
                "operationId": f"t{index}",
                "x-mcp": True,
                "responses": {"200": {"content": {kind: {}} if kind else {}}},
            }
        }
        for index, kind in enumerate(results)
    }
    generated = project.spec({"paths": paths}).generate()
    client = generated.client(lambda _, context: [*results.values()][int(context.operation[1])])
    file = {"uri": "tool:t2", "mimeType": "application/zip", "blob": "emlw"}
    assert [call(client, f"t{index}")["content"][0] for index in range(4)] == [
        {"type": "text", "text": "é"},
        {"type": "image", "mimeType": "image/png", "data": "cG5n"},
        {"type": "resource", "resource": file},
        {"type": "text", "text": "200 OK"},
    ]


def test_open_tools_need_no_token_but_a_bad_one_is_refused(project):
    def tool(name, security):
        keys = {"operationId": name, "x-mcp": True, "security": security}
        return {"get": {**keys, "responses": {"204": {}}}}

    paths = {"/a": tool("open", []), "/b": tool("closed", [{"key": []}])}
    components = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    client = project.spec({"paths": paths, "components": components}).generate().client()
    tools = post(client, message("tools/list"), token=None).json["result"]["tools"]
    assert [each["name"] for each in tools] == ["open"]
    assert post(client, message("tools/call", name="closed"), token=None).status_code == 401
    assert post(client, message("tools/list"), token="wrong").status_code == 401


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"x-internal": True}, "it is internal"),
        ({"requestBody": {"required": True, "content": {"image/png": {}}}}, "its body is not JSON"),
        ({"responses": {"200": {"content": {"text/event-stream": {}}}}}, "only with a stream"),
        ({"x-mcp": {"name": "first"}}, "`first` is already used"),
        ({"x-mcp": {"name": "a b"}}, "`name` cannot be"),
        (
            {
                "x-mcp": {"omit": ["n"]},
                "requestBody": {"required": True, **json_content(record("n", n={}))},
            },
            "`n` is no optional argument",
        ),
    ],
)
def test_what_cannot_be_a_tool_is_an_error(project, keys, words):
    marked = {"x-mcp": True, "responses": {"204": {}}}
    paths = {"/a": {"get": {**marked, "operationId": "first"}, "post": marked | keys}}
    (error,) = project.spec({"paths": paths}).errors()
    assert words in error.message


def test_the_endpoint_takes_no_operations_path(project):
    paths = {"/mcp": {"get": {"x-mcp": True, "responses": {"204": {}}}}}
    (error,) = project.spec({"paths": paths}).errors()
    assert error.message == "`/mcp` is also a path of the MCP endpoint."


def test_the_endpoint_and_its_tools_outlive_the_arrival_of_a_new_major(project):
    path = echo_path(record("text", text={"type": "string"}))
    path["post"] |= {"operationId": "echo", "x-mcp": True}
    notice = {"since": "2030-01-01", "sunset": "2031-01-01"}
    old = {"prefix": "/v1", "status": "deprecated", "deprecation": notice}
    versions = {"implemented": "v2", "majors": {"v1": old, "v2": {"prefix": "/v2"}}}
    head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "2.0.0"}}
    project.spec({"paths": {"/echo": path}}, mcp="paths: [/v1/mcp]", versions=json.dumps(versions))
    project.write({"spec/v2/openapi.json": {**head, "paths": {"/again": path}}})
    client = project.generate().client(echo)
    answer = post(
        client, message("tools/call", name="echo", arguments={"text": "a"}), path="/v1/mcp"
    )
    assert answer.json["result"]["structuredContent"] == {"text": "a"}
    assert "Sunset" not in answer.headers
    (tool,) = post(client, message("tools/list"), path="/v1/mcp").json["result"]["tools"]
    assert tool["description"] == "Deprecated: it may be gone from 2031-01-01."
