"""The endpoint's answers, against the official schema of each era."""

import json

import jsonschema_rs
import pytest
from falcon.testing import TestClient

from tests.support.mcp import MODERN, VERSION, Notes, adding, message, post


@pytest.mark.parametrize("mcp", ["{instructions: Be kind.}", "{lenient: true}"])
@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
def test_answers_fit_the_official_schema(corpus, project, revision, mcp):
    official = json.loads((corpus / f"mcp/mcp-schema-{revision}.json").read_bytes())
    client, modern = TestClient(Notes(project, mcp).app()), revision == MODERN

    def check(name, value):
        jsonschema_rs.validate({**official, "$ref": f"#/$defs/{name}"}, value)

    find = message("tools/call", name="findNotes", arguments={"book": "b"}, modern=modern)
    results = [
        ("ListToolsResult", message("tools/list", modern=modern)),
        *(("CallToolResult", adding(text, modern=modern)) for text in ("a", "", "full", "bug")),
        ("CallToolResult", find),
        ("DiscoverResult", message("server/discover", modern=True))
        if modern
        else ("InitializeResult", message("initialize", protocolVersion=revision)),
    ]
    for name, sent in results:
        answer = post(client, sent).json
        check("JSONRPCResultResponse", answer)
        check(name, answer["result"])
    for sent in (adding("limited", modern=modern), message("nope", modern=modern), 5):
        check("JSONRPCErrorResponse", post(client, sent).json)
    check("JSONRPCErrorResponse", post(client, find, token=None).json)
    if modern:
        future = message("tools/list", _meta={VERSION: "2099-01-01"})
        check("UnsupportedProtocolVersionError", post(client, future).json)
        check("HeaderMismatchError", post(client, find, {"Mcp-Name": "add"}).json)
