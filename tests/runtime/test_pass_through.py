"""`x-pass-through`: bodies as bytes, and another server's answer as a `Relay`."""

import asyncio
import socket
import threading

import pytest
from falcon.testing import TestClient

from apivow.runtime import Relay, Settings
from tests.support.projects import HEAD
from tests.support.servers import eventually, serving_app

SPEC = """
paths:
  /jobs:
    post:
      operationId: run
      tags: [jobs]
      x-pass-through: true
      requestBody:
        required: true
        content:
          application/json: {schema: {required: [name], properties: {name: {type: string}}}}
          multipart/form-data: {schema: {properties: {name: {type: string}}}}
      responses:
        200: {description: Done, content: {application/json: {schema: {type: integer}}}}
        4XX: {description: Refused}
"""
VERSIONS = "majors: {v1: {prefix: /v1}}\nsurfaces: {mirror: {prefix: /mirror}}"
JSON = {"Content-Type": "application/json"}


def with_surface(project, spec):
    return project.spec("paths: {}", versions=VERSIONS).write(
        {"spec/mirror/openapi.yaml": HEAD + spec}
    )


@pytest.fixture(scope="module")
def app_of(module_project):
    generated = with_surface(module_project, SPEC).generate()

    def app_of(handler, **options):
        class Jobs:
            run = staticmethod(handler)

        return generated.app(
            mirror=generated.module("mirror.routes").Handlers(jobs=Jobs), **options
        )

    return app_of


def post(app, body=b"{}", headers=JSON):
    return TestClient(app).post("/mirror/jobs", body=body, headers=headers)


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", b'{ "a":1e999, "a":%b, "b":"\\ud83d \\\\ud"}' % (b"9" * 5000)),
        ("multipart/form-data; boundary=x", b"--x\r\nnot parsed"),
    ],
    ids=["json", "multipart"],
)
def test_bytes_go_both_ways_unchanged(app_of, media_type, body):
    headers = {"Content-Type": "text/odd", "Content-Length": "1", "Connection": "a", "X-Own": "b"}
    app = app_of(lambda request, _: Relay(418, headers, request.body))

    response = post(app, body, {"Content-Type": media_type})

    assert (response.status_code, response.content) == (418, body)
    assert (response.headers["Content-Type"], response.headers["X-Own"]) == ("text/odd", "b")
    assert response.headers["Content-Length"] == str(len(body))
    assert "Connection" not in response.headers


@pytest.mark.parametrize("body", [b"", b"{", b"{} {}", b"NaN", b'"\\udxyz"', b"[" * 10**5], ids=len)
def test_malformed_json_is_refused(app_of, body):
    assert post(app_of(lambda *_: 1), body).status_code == 400


def test_a_declared_result_is_still_checked(app_of):
    assert post(app_of(lambda *_: 1)).json == 1
    assert post(app_of(lambda *_: "one")).status_code == 500


@pytest.mark.parametrize(("status", "headers"), [(503, {}), (200, {"X-Own": "a\r\nb: c"})])
def test_a_relay_that_is_refused_is_closed(app_of, status, headers):
    class Chunks:
        is_closed = False

        def __aiter__(self):
            return self

        async def aclose(self):
            Chunks.is_closed = True

        async def __anext__(self):
            raise StopAsyncIteration

    assert post(app_of(lambda *_: Relay(status, headers, Chunks()))).status_code == 500
    assert Chunks.is_closed


def test_the_handler_is_cancelled_when_the_client_leaves(app_of):
    has_begun, has_ended = threading.Event(), threading.Event()

    async def wait(_request, _context):
        has_begun.set()
        try:
            await asyncio.Future()
        finally:
            has_ended.set()

    head = b"POST /mirror/jobs HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n"
    with serving_app(app_of(wait)) as client:
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
            connection.sendall(head + b"Content-Length: 2\r\n\r\n{}")
            assert has_begun.wait(30)
        assert has_ended.wait(30)


def test_a_body_is_counted_until_its_answer_ends(app_of):
    async def endless():
        yield b"first"
        await asyncio.Future()

    app = app_of(
        lambda *_: Relay(200, {}, endless()), settings=Settings(max_body_bytes_in_flight=1_500_000)
    )
    with serving_app(app) as client:

        def status():
            with client.stream("POST", "/mirror/jobs", json="x" * 10**6) as response:
                return response.status_code

        with client.stream("POST", "/mirror/jobs", json="x" * 10**6):
            assert status() == 503
        assert eventually(lambda: status() == 200)


def test_it_is_refused_where_bodies_must_be_values(project):
    [error] = project.spec(SPEC).errors()
    assert "no bridge can convert" in error.message

    for key, words in (("x-mcp: true", "cannot be a tool"), ("x-serves: openapi.json", "nothing")):
        errors = with_surface(project, SPEC.replace("tags: [jobs]", key)).errors()
        assert any(words in error.message for error in errors)
