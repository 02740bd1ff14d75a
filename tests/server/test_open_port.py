"""A real server with default settings and 1 GB of address space, under each costly input."""

import json
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.raw_http import Peer, head, upload
from tests.support.servers import eventually, local_client, serving

pytestmark = pytest.mark.stress

MB = 1_000_000
ITEM = {"$ref": "#/components/schemas/Item"}
BODIES = {
    "items": {"type": "array", "items": ITEM},
    "note": {"type": "object", "required": ["text"]},
    "union": {
        "type": "array",
        "items": {"anyOf": [ITEM, {"required": ["url"]}, {"type": "string"}]},
    },
    "unique": {"type": "array", "uniqueItems": True, "items": {"type": "integer"}},
    "password": {"type": "string", "pattern": r"(?=.*[A-Z])(?=.*\d)"},
    "chain": {"$ref": "#/components/schemas/Link0"},
}
APP = """
    from generated.app import Authenticators, Handlers, create_app

    class Accepting:
        def __getattr__(self, name):
            async def accept(request, context):
                return None

            return accept

    app = create_app(Handlers(lab=Accepting()), Authenticators())
"""


def operation(content=None):
    body = {"requestBody": {"required": True, "content": content}} if content else {}
    return {"tags": ["lab"], "responses": {"204": {"description": "Taken"}}, **body}


@pytest.fixture(scope="module")
def client(module_project):
    paths = {
        f"/{name}": {"post": operation({"application/json": {"schema": schema}})}
        for name, schema in BODIES.items()
    }
    paths["/blob"] = {"post": operation({"application/octet-stream": {}})}
    paths["/ping"] = {"get": operation()}
    links = [{"$ref": f"#/components/schemas/Link{n}"} for n in range(1, 800)] + [ITEM]
    schemas = {
        f"Link{n}": {"type": "object", "properties": {"next": link}} for n, link in enumerate(links)
    }
    schemas["Item"] = {
        "type": "object",
        "properties": {key: {"type": "string"} for key in "abcdef"},
    }
    module_project.spec({"paths": paths, "components": {"schemas": schemas}}).generate()
    module_project.write({"handlers/app.py": APP})

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    with serving(module_project.root, "serve", "--no-access-log", preexec_fn=cap) as client:
        yield client


def assert_another_is_served(client):
    with local_client(client.base_url.port) as other:
        assert other.get("/ping").status_code == 204
        assert other.post("/blob", content=bytes(16 * MB)).status_code == 204


@pytest.mark.parametrize(
    "headers", [["A: b"] * 200_000, ["A: " + "b" * 20 * MB]], ids=["many", "long"]
)
def test_huge_headers(client, stack, headers):
    peers = [stack.enter_context(Peer(client, head("GET /any", *headers))) for _ in range(10)]

    assert_another_is_served(client)
    assert {peer.answer()[0] for peer in peers} == {431}


def test_silence_half_a_header_and_half_a_body(client, stack):
    starts = [b"", head("GET /ping", "A: " + "b" * 100_000)[:-2], upload(100) + b"half"]
    peers = [stack.enter_context(Peer(client, start)) for start in starts * 200]

    assert_another_is_served(client)
    for peer in peers:
        peer.settimeout(120)
    assert {peer.rest()[9:12] for peer in peers} == {b"", b"408"}


@pytest.mark.parametrize("cut", [2, 0], ids=["unfinished", "finished"])
def test_thousands_of_large_heads(client, stack, cut):
    _, hard = limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 20_000), hard))
    stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    large = upload(100, "A: " + "b" * 130_000)
    peers = [stack.enter_context(Peer(client, large[: len(large) - cut])) for _ in range(9000)]

    assert_another_is_served(client)
    assert sum(peer.has_news() for peer in peers) >= 7900


def test_more_silent_connections_than_the_server_may_open_files(client, module_project, stack):
    def cap():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    small = stack.enter_context(serving(module_project.root, preexec_fn=cap))
    for _ in range(600):
        stack.enter_context(Peer(small))

    assert eventually(lambda: small.get("/ping"), seconds=10).status_code == 204


def test_a_hundred_unfinished_uploads(client, stack):
    unfinished = upload(16 * MB) + bytes(16 * MB - 1)
    peers = [stack.enter_context(Peer(client, unfinished)) for _ in range(100)]

    assert_another_is_served(client)
    refused = [peer for peer in peers if peer.has_news()]
    assert len(refused) >= 84
    assert {peer.answer()[0] for peer in refused} == {503}


def test_endless_pipelining_by_a_client_that_never_reads(client):
    with Peer(client) as peer, suppress(ConnectionError):
        peer.sendall(head() * MB)

    assert_another_is_served(client)


@pytest.mark.parametrize(
    ("path", "body", "statuses"),
    [
        ("/items", lambda: [{}] * 5_300_000, {400, 413}),
        ("/note", lambda: [{}] * 5_300_000, {400, 413}),
        ("/union", lambda: [{"a": "x", "b": "y"}] * 10_000, {204}),
        ("/unique", lambda: [2**62 + n for n in range(5000)], {204}),
        ("/unique", lambda: [10**40 + n for n in range(2000)], {204}),
        ("/password", lambda: "a" * 20_000, {400}),
        ("/chain", lambda: {"next": {"next": {}}}, {204}),
    ],
)
def test_costly_bodies(client, path, body, statuses):
    content = json.dumps(body(), separators=(",", ":"))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(
            client.post, path, content=content, headers={"Content-Type": "application/json"}
        )
        assert_another_is_served(client)

    assert answer.result().status_code in statuses
    assert_another_is_served(client)
