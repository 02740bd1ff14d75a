import os
import shutil
import subprocess

import pytest

from apivow.emit.documents.reference.curl import curl_command
from apivow.emit.documents.reference.prose import prose
from apivow.ir.api import apis_of
from apivow.runtime import Principal
from tests.support.schemas import record
from tests.support.servers import serving_app

AWKWARD = '@it\'s `id` $(id) "é"; a&b'
TEXT = {"type": "string", "examples": [AWKWARD]}
LIST = {"type": "array", "items": {"type": "integer"}}
FIELDS = record(
    "text", "when", "ids", ids=LIST, text=TEXT, when={"type": "string", "format": "date"}
)
BODIES = {
    "application/json": FIELDS,
    "application/x-www-form-urlencoded": FIELDS,
    "multipart/form-data": FIELDS,
    "text/plain": TEXT,
    "text/*": TEXT,
}


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_examples_run_as_shown_and_text_stays_text(project):
    async def anyone(token, _request):
        return Principal(subject=token)

    parameters = [
        {"name": "id", "in": "path", "required": True, "schema": TEXT},
        {"name": "n", "in": "query", "required": True, "schema": {"type": "integer", "minimum": 5}},
        {
            "name": "tags",
            "in": "query",
            "required": True,
            "schema": {"type": "array", "items": TEXT},
        },
    ]
    paths = {
        f"/{index}/{{id}}": {
            "post": {
                "parameters": parameters,
                "requestBody": {"required": True, "content": {media_type: {"schema": schema}}},
                "responses": {"204": {"description": "Fine"}},
            }
        }
        for index, (media_type, schema) in enumerate(BODIES.items())
    }
    components = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    project.spec({"paths": paths, "components": components, "security": [{"key": []}]})
    seen = []
    app = project.generate().app(lambda request, _: seen.append(request), {"key": anyone})
    api = apis_of(project.load().contract)["v1"]
    with serving_app(app) as client:
        for operation in api.major.operations:
            command = curl_command(operation, api, str(client.base_url).rstrip("/"))
            environment = {"PATH": os.environ["PATH"], "TOKEN": "t"}
            subprocess.run(command, shell=True, env=environment, check=True)
    received = [(each.id, each.tags, getattr(each.body, "text", each.body)) for each in seen]
    assert received == [(AWKWARD, [AWKWARD], AWKWARD)] * len(BODIES)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Plain > text", "Plain &gt; text"),
        ("**a** `<b>`", "<p><strong>a</strong> <code>&lt;b&gt;</code></p>"),
        ("[a](https://example.com)", '<p><a href="https://example.com">a</a></p>'),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("[a](data:image/png;base64,AA)", "<p>[a](data:image/png;base64,AA)</p>"),
        ("![a](https://example.com/a)", '<p>!<a href="https://example.com/a">a</a></p>'),
        ('<p>See <a href="/a?b&amp;c">it</a></p>', '<p>See <a href="/a?b&amp;c">it</a></p>'),
        ("<script>a()</script>", "&lt;script&gt;a()&lt;/script&gt;"),
        ('<p onclick="a()">', "&lt;p onclick=&quot;a()&quot;&gt;"),
        (
            '<a href="/a"onclick="a()">',
            "<p>&lt;a href=&quot;/a&quot;onclick=&quot;a()&quot;&gt;</p>",
        ),
    ],
)
def test_markdown_formats_and_does_nothing_else(text, html):
    assert prose(text) == html
