import asyncio
import gzip
import json
import threading
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import httpx2
import pytest

from apivow.runtime import Items
from tests.support.drivers import WITH_SDKS, python_package
from tests.support.gate import report_of
from tests.support.servers import eventually, serving_app

ROW = {"$ref": "#/components/schemas/Row"}
SPELLINGS = {
    "application/jsonl": {"itemSchema": ROW},
    "application/x-ndjson": {"schema": ROW},
    "application/stream+json": {"schema": {"type": "array", "items": ROW, "maxItems": 3}},
    "application/json-seq": {"schema": {"type": "string"}, "itemSchema": ROW},
    "application/jsonlines": {"schema": {"type": "string", "format": "binary"}},
}
JSONL, NDJSON, BOUNDED, SEQUENCE, RAW = SPELLINGS
SCHEMA = {
    "type": "object",
    "required": ["n"],
    "properties": {"n": {"type": "integer", "minimum": 0}, "note": {"type": "string"}},
}


def echo(media_type):
    content = {media_type: SPELLINGS[media_type]}
    body = {"required": True, "content": content}
    responses = {"200": {"description": "The same", "content": content}}
    name = {"x-sdk-name": f"rows.echo{list(SPELLINGS).index(media_type)}"}
    return {"post": {**name, "tags": ["rows"], "requestBody": body, "responses": responses}}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{media_type}": echo(media_type) for media_type in SPELLINGS}
    document = {"openapi": "3.2.0", "paths": paths, "components": {"schemas": {"Row": SCHEMA}}}
    return module_project.write(WITH_SDKS).spec(document).generate()


def post(generated, media_type, body, handler=lambda request, context: request.body):
    client = generated.client(handler)
    return client.simulate_post(f"/{media_type}", body=body, content_type=media_type)


@pytest.mark.parametrize("media_type", [JSONL, NDJSON, BOUNDED])
def test_items_are_typed_in_both_directions(generated, media_type):
    def handler(request, context):
        assert [type(row) for row in request.body] == [generated.models.Row] * 2
        return request.body

    body = '{"n": 1, "other": 0}\r\n\n{"n": 2, "note": "a\\nb\u2028"}'
    response = post(generated, media_type, body, handler)
    assert response.headers["content-type"] == media_type
    assert response.text == '{"n":1}\n{"n":2,"note":"a\\nb\u2028"}\n'


def test_an_iterator_whose_own_work_is_cancelled_does_not_pass_for_whole(generated):
    async def rows(*_):
        yield generated.models.Row(n=1)
        raise asyncio.CancelledError

    with pytest.raises(Exception, match=r"(?s)was cancelled.*Request .*: its stream was cut"):
        post(generated, JSONL, "", rows)


def test_a_text_sequence_has_its_own_separator(generated):
    response = post(generated, SEQUENCE, '\x1e{\n"n": 1\n}\n\x1e{"n": 2}\n')
    assert response.text == '\x1e{"n":1}\n\x1e{"n":2}\n'


def test_lines_with_no_schema_of_an_item_stay_bytes(generated):
    assert post(generated, RAW, "anything").content == b"anything"


@pytest.mark.parametrize(
    ("media_type", "body", "reason"),
    [
        (JSONL, '{"n": 1}\n{"n": -1}\n', "[1].n"),
        (JSONL, '{"n": 1}\n{"n": 2', "[1]"),
        (JSONL, '{"n": 1} {"n": 2}\n', "[0]"),
        (JSONL, '{"n": 1}, {"n": 2}\n', "[0]"),
        (JSONL, '{"n": 1}, {"n": 2\n"note": "a"}\n', "[0]"),
        (JSONL, '{"n": 1}\n{"n": 1, "n": 1}\n', "[1]"),
        pytest.param(JSONL, '{"n": 1}\n' * 200 + '{"n": 1.5}', "[200].n", id="in a later batch"),
        (BOUNDED, '{"n": 1}\n' * 4, "more than 3 items"),
    ],
)
def test_the_handler_runs_only_if_every_item_is_valid(generated, media_type, body, reason):
    response = post(generated, media_type, body, lambda request, context: pytest.fail("It ran."))
    assert response.status_code == 400
    assert reason in response.json["detail"]


def test_a_whole_number_is_exact_among_other_lines(generated):
    response = post(generated, JSONL, '{"n": 1}\n{"n": 9007199254740993.0}\n')
    assert response.text == '{"n":1}\n{"n":9007199254740993}\n'


def test_one_model_is_no_stream(generated):
    row = generated.models.Row(n=1)
    assert post(generated, JSONL, "", lambda request, context: row).status_code == 500


def test_items_are_converted_as_they_are_read(generated):
    def handler(request, context):
        return Items(row.n for row in request.body).map(lambda n: generated.models.Row(n=n * 2))

    assert post(generated, JSONL, '{"n": 4}', handler).text == '{"n":8}\n'


@pytest.mark.parametrize("fault", ["raises", "invalid", "too many"])
def test_a_stream_that_breaks_does_not_look_complete(generated, fault):
    async def rows(request):
        yield generated.models.Row(n=1)
        if fault == "raises":
            raise RuntimeError
        for _ in range(3):
            yield generated.models.Row(n=-1 if fault == "invalid" else 1)

    with (
        serving_app(generated.app(lambda request, context: rows(request))) as client,
        client.stream("POST", f"/{BOUNDED}", headers={"content-type": BOUNDED}) as response,
    ):
        lines = response.iter_lines()
        assert json.loads(next(lines)) == {"n": 1}
        with pytest.raises(httpx2.RemoteProtocolError):
            list(lines)


def test_a_blocking_iterator_may_reuse_its_model(generated):
    def rows(*_):
        row = generated.models.Row(n=0)
        for row.n in range(300):
            yield row

    assert post(generated, JSONL, "", rows).text == "".join(f'{{"n":{n}}}\n' for n in range(300))


def test_what_a_blocking_iterator_has_made_is_sent_while_it_blocks(generated):
    is_read = threading.Event()

    def rows(*_):
        yield from (generated.models.Row(n=n) for n in range(3))
        yield generated.models.Row(n=int(is_read.wait(10)))
        raise RuntimeError

    with (
        serving_app(generated.app(rows)) as client,
        client.stream("POST", f"/{JSONL}", headers={"content-type": JSONL}) as response,
    ):
        lines = response.iter_lines()
        assert [json.loads(next(lines))["n"] for _ in range(3)] == [0, 1, 2]
        is_read.set()
        assert json.loads(next(lines)) == {"n": 1}
        with pytest.raises(httpx2.RemoteProtocolError):
            next(lines)


def test_a_blocking_iterator_keeps_to_one_thread_and_is_closed_when_the_client_leaves(generated):
    threads, closed = set(), []

    def rows():
        try:
            while True:
                threads.add(threading.current_thread().name)
                yield generated.models.Row(n=1)
        finally:
            closed.append(threading.current_thread().name)

    with serving_app(generated.app(lambda request, context: rows())) as client:
        with client.stream("POST", f"/{JSONL}", headers={"content-type": JSONL}) as response:
            assert next(response.iter_lines()) == '{"n":1}'
        eventually(lambda: closed)
    assert threads == set(closed)
    assert closed[0].startswith("apivow-stream")


def test_what_cannot_be_checked_item_by_item_draws_a_warning(project):
    rows = {"schema": {"type": "array", "items": {}, "uniqueItems": True, "minItems": 1}}
    responses = {"200": {"description": "Rows", "content": {JSONL: rows}}}
    loaded = project.spec({"paths": {"/rows": {"get": {"responses": responses}}}}).load()
    (warning,) = (found for found in loaded.warnings if "JSON Lines" in found.message)
    assert "`uniqueItems`" in warning.message


def test_tools_for_openapi_3_1_are_given_the_list(generated):
    content = generated.document()["paths"][f"/{JSONL}"]["post"]["requestBody"]["content"]
    assert content[JSONL]["schema"] == {"type": "array", "items": ROW}


@pytest.mark.parametrize(
    ("new", "breaks"),
    [
        ({"itemSchema": SCHEMA}, False),
        ({"schema": {"type": "array", "items": SCHEMA}}, False),
        ({"schema": {"type": "array", "items": SCHEMA, "maxItems": 9}}, True),
        ({"itemSchema": SCHEMA | {"required": ["n", "note"]}}, True),
    ],
)
def test_the_gate_compares_items_however_they_are_spelled(tmp_path, new, breaks):
    for name, media in (("old", {"schema": SCHEMA}), ("new", new)):
        responses = {"204": {"description": "Done"}}
        post = {"requestBody": {"content": {NDJSON: media}}, "responses": responses}
        head = {"openapi": "3.2.0", "info": {"title": "Test", "version": "1"}}
        (tmp_path / f"{name}.json").write_text(json.dumps(head | {"paths": {"/a": {"post": post}}}))
    assert report_of(tmp_path, "diff", "old.json", "new.json")[0] == breaks


def test_an_sdk_sends_and_gets_the_bytes(generated):
    with serving_app(generated.app(lambda request, context: request.body)) as server:
        client = python_package(generated).Client(base_url=str(server.base_url))
        assert client.rows.echo0(body=b'{"n": 1}') == b'{"n":1}\n'


@pytest.mark.parametrize("max_body_bytes", [2**20, 2**30], ids=["held", "spooled"])
def test_gzip_may_not_pack_many_items_into_a_byte(generated, max_body_bytes):
    usual = generated.module("app").SETTINGS
    settings = replace(usual, max_body_values=1000, max_body_bytes=max_body_bytes)
    client = generated.client(lambda request, _: request.body, settings=settings)

    def status(numbers):
        body = gzip.compress(b"".join(b'{"n":%d}\n \n' % n for n in numbers))
        headers = {"Content-Encoding": "gzip", "Content-Type": JSONL}
        return client.post(f"/{JSONL}", body=body, headers=headers).status_code

    assert [status([1] * 100), status([1] * 101), status(range(300))] == [200, 413, 200]


def test_items_share_the_time_for_patterns(project, monkeypatch):
    """By this clock, each match takes 0.03 s of the 0.1 s."""
    content = {JSONL: {"itemSchema": {"type": "string", "pattern": "^(?=a)"}}}
    operation = {"requestBody": {"content": content}, "responses": {"204": {"description": ""}}}
    document = {"openapi": "3.2.0", "paths": {f"/{JSONL}": {"post": operation}}}
    generated = project.spec(document).generate()
    clock = SimpleNamespace(process_time=count(step=0.03).__next__)
    monkeypatch.setattr("apivow.runtime.values.validators.time", clock)

    few, many = (post(generated, JSONL, b'"a"\n' * n, lambda *_: None) for n in (3, 4))

    assert (few.status_code, many.status_code) == (204, 400)
    assert "longer than the limit" in many.text
