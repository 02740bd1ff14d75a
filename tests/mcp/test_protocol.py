import pytest
from falcon.testing import TestClient

from apivow.runtime import Settings
from tests.support.mcp import CAPABILITIES, MODERN, VERSION, Notes, adding, message, post
from tests.support.projects import Project

LIST = message("tools/list", modern=True)
CALL = adding("a", modern=True)
NOTICE = message("notifications/cancelled", None, modern=True)
HEADER = "MCP-Protocol-Version"
NO_HEADERS = dict.fromkeys([HEADER, "Mcp-Method", "Mcp-Name"])
FINE = (200, None)


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    return Notes(Project(tmp_path_factory.mktemp("strict")))


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    return Notes(Project(tmp_path_factory.mktemp("lenient")), "{lenient: true, max_batch: 5}")


def outcome(answer):
    body = answer.json[0] if isinstance(answer.json, list) else answer.json or {}
    return answer.status_code, body.get("error", {}).get("code")


def with_meta(meta, id=1):
    return message("tools/list", id, _meta=meta)


@pytest.mark.parametrize(
    ("sent", "headers", "strictly", "leniently"),
    [
        (LIST, {"Mcp-Session-Id": "ignored"}, FINE, FINE),
        (CALL, NO_HEADERS, (400, -32020), FINE),
        (CALL, {"Mcp-Name": None}, (400, -32020), FINE),
        (CALL, {"Mcp-Name": "=?base64?YWRk?="}, FINE, FINE),
        (CALL, {"Mcp-Name": "findNotes"}, (400, -32020), (400, -32020)),
        (CALL, {"Mcp-Name": "=?base64?*?="}, (400, -32020), (400, -32020)),
        (LIST, {"Mcp-Method": "Tools/List"}, (400, -32020), (400, -32020)),
        (LIST, {HEADER: "2025-11-25"}, (400, -32020), (400, -32020)),
        (adding("a"), {"Mcp-Method": "ping"}, (400, -32020), (400, -32020)),
        (with_meta({VERSION: "2099-01-01"}), {}, (400, -32022), (400, -32022)),
        (with_meta({VERSION: MODERN}), {}, (400, -32602), (400, -32602)),
        (with_meta({CAPABILITIES: {}}), {HEADER: MODERN}, (400, -32602), FINE),
        (message("tools/list"), {HEADER: "1999-01-01"}, (400, -32600), FINE),
        (message("server/discover"), {}, (400, -32602), FINE),
        (message("ping"), {}, FINE, FINE),
        (message("ping", modern=True), {}, (404, -32601), FINE),
        (message("initialize", modern=True), {}, (404, -32601), (404, -32601)),
        (message("prompts/list"), {}, (200, -32601), (200, -32601)),
        (message("tools/call", name="nope"), {}, (200, -32602), (200, -32602)),
        (message("tools/call", name="add", arguments=[]), {}, (200, -32602), (200, -32602)),
        (message("notifications/initialized", None), {}, (202, None), (202, None)),
        (NOTICE, {"Mcp-Method": "ping"}, (400, -32020), (202, None)),
        (with_meta({VERSION: "2099-01-01"}, None), {}, (400, -32022), (202, None)),
        (adding("a", None), {}, (400, -32600), (202, None)),
        (adding("limited"), {}, (429, 429), (429, -32000)),
        ({**message("ping"), "id": None}, {}, (400, -32600), (400, -32600)),
        ({**message("ping"), "id": True}, {}, (400, -32600), (400, -32600)),
        ({"method": "ping", "id": 1}, {}, (400, -32600), (400, -32600)),
        ([message("ping", 0)], {}, FINE, FINE),
        ([message("ping")], {HEADER: "2025-06-18"}, (400, -32600), FINE),
        ([message("initialize")], {}, (200, -32600), FINE),
        ([LIST], {"Mcp-Method": "ping"}, (200, -32600), FINE),
        ([NOTICE], {}, (202, None), (202, None)),
        ([5], {}, (200, -32600), (200, -32600)),
        ([], {}, (400, -32600), (400, -32600)),
        ([message("ping")] * 6, {}, FINE, (400, -32600)),
    ],
)
def test_what_each_mode_answers(strict, lenient, sent, headers, strictly, leniently):
    answers = [post(TestClient(each.app()), sent, headers) for each in (strict, lenient)]
    assert [outcome(each) for each in answers] == [strictly, leniently]
    assert all(bool(each.content) == (each.status_code != 202) for each in answers)
    assert not any("Mcp-Session-Id" in each.headers for each in answers)


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        *((each, each) for each in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")),
        *((each, "2024-11-05") for each in (MODERN, "1.0", None, [])),
    ],
)
def test_initialize_negotiates_down_to_the_floor(strict, asked, given):
    answer = post(TestClient(strict.app()), message("initialize", protocolVersion=asked))
    assert answer.json["result"] == {
        "protocolVersion": given,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "Test", "version": "1.0.0"},
    }


def test_an_unsupported_version_is_told_the_supported_ones(strict):
    answer = post(TestClient(strict.app()), with_meta({VERSION: "2099-01-01"}))
    assert answer.json["error"]["data"] == {"supported": [MODERN], "requested": "2099-01-01"}


def test_a_refused_notification_is_not_run(lenient):
    client = TestClient(lenient.app())
    post(client, adding("refused", None, modern=True), {"Mcp-Method": "ping"})
    post(client, adding("accepted", None, modern=True))
    assert ("refused" in lenient.added, "accepted" in lenient.added) == (False, True)


def test_a_rate_limit_is_a_429_alone_and_an_entry_in_a_batch(lenient):
    client = TestClient(lenient.app())
    data = {"error": "Slow down.", "code": "rate_limited", "retryAfterSec": 7, "hint": "Wait."}
    error = {"code": -32000, "message": "Slow down.", "data": data}
    alone = post(client, adding("limited", 7))
    assert (alone.json, alone.headers["Retry-After"]) == (
        {"jsonrpc": "2.0", "id": 7, "error": error},
        "7",
    )
    batch = post(client, [adding("a"), adding("limited", 7), adding("b", None)])
    assert (batch.status_code, batch.json[1:]) == (200, [alone.json])
    assert batch.json[0]["result"]["structuredContent"]["text"] == "a"


def test_without_the_modern_era_every_message_is_legacy(lenient):
    client = TestClient(lenient.app(settings=Settings(mcp_modern=False)))
    assert outcome(post(client, message("server/discover", modern=True))) == (200, -32601)
    answer = post(client, with_meta({VERSION: "2099-01-01"}), {"Mcp-Method": "ping"})
    assert list(answer.json["result"]) == ["tools"]


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"{", "application/json", (400, -32700)),
        (b"[" * 10_000, "application/json", (400, -32700)),
        (b" " * 20_001, "application/json", (413, 413)),
        (b"{}", "text/plain", (415, 415)),
    ],
    ids=["cut", "deep", "large", "text"],
)
def test_a_body_that_cannot_be_read(strict, body, content_type, expected):
    client = TestClient(strict.app(settings=Settings(max_body_bytes=20_000)))
    headers = {"Authorization": "Bearer all", "Content-Type": content_type}
    assert outcome(client.post("/mcp", body=body, headers=headers)) == expected


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_stream_and_no_session(strict, method):
    answer = TestClient(strict.app()).simulate_request(method, "/mcp")
    assert (answer.status_code, "POST" in answer.headers["Allow"]) == (405, True)
