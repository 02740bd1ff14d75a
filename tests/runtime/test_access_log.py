import asyncio
import io
import json
import logging
import re
from datetime import UTC, datetime, timedelta

import pytest
from falcon.asgi import App
from falcon.testing import TestClient

from apivow.runtime import FallThrough, JsonFormatter
from apivow.runtime.log_output import BatchingHandler, PlainFormatter
from tests.support.deprecations import Notes
from tests.support.mcp import tool_call
from tests.support.servers import serving


@pytest.fixture(scope="module")
def notes(module_project):
    return Notes(module_project)


def test_a_record_has_the_time_the_duration_and_the_id(notes):
    [record] = notes.call("GET", "/plain")

    access = record.access
    assert datetime.now(UTC) - datetime.fromisoformat(access["time"]) < timedelta(minutes=1)
    assert access["duration_ms"] > 0
    assert record.getMessage().endswith(f" request_id={access['request_id']}")
    assert not [key for key in access if key.startswith("deprecated")]


@pytest.mark.parametrize(
    ("query", "body", "used"),
    [
        ("", None, None),
        ("page=1", None, "query.page"),
        ("sort=id&filter[a,b]=hunter2", None, "query.filter.a%2Cb,query.sort"),
        ("", {"text": "a"}, None),
        ("", {"inkColour": "red"}, "Note.inkColour"),
        ("", {"replies": [{}, {"replies": [{"inkColour": "hunter2"}]}]}, "Note.inkColour"),
        ("", {"pins": {"hunter2": {"kind": "link", "size": None}}}, "Link.size"),
        ("", {"pins": {"a": {"kind": "image", "size": 1}, "b": {"kind": "link"}}}, None),
    ],
)
def test_deprecated_fields_are_named_if_they_were_sent(notes, query, body, used):
    [record] = notes.call("POST" if body else "GET", f"/notes?{query}", json=body)

    assert (record.access["status"], record.access.get("deprecated_used")) == (204, used)
    named = f"{used},{record.access.get('deprecated_unused')}".split(",")
    assert len(set(named) - {"None"}) == (2 if body else 3)
    assert "hunter2" not in record.getMessage()


def test_a_call_that_an_old_app_answers_has_a_line_that_shows_no_field(notes, caplog):
    client = TestClient(FallThrough(notes.generated.app(), asgi=App()))
    with caplog.at_level(logging.INFO, "apivow.access"):
        client.get("/notes?page=1")

    [access] = [record.access for record in caplog.records]
    assert (access["operation"], access["status"]) == ("listNotes", 404)
    assert "deprecated_unused" not in access


def test_nothing_is_claimed_of_a_streamed_body(project, caplog):
    item = {"type": "object", "properties": {"old": {"type": "string", "deprecated": True}}}
    operation = {
        "parameters": [{"name": "a", "in": "query", "deprecated": True, "schema": {}}],
        "requestBody": {"content": {"application/jsonl": {"itemSchema": item}}},
        "responses": {"204": {"description": "Done."}},
    }
    generated = project.spec({"openapi": "3.2.0", "paths": {"/": {"post": operation}}}).generate()
    with caplog.at_level(logging.INFO, "apivow.access"):
        generated.client(lambda *_: None).post(body='{"old": ""}', content_type="application/jsonl")

    assert "body.old" in project.read("generated/v1/schemas/deprecated.json")
    assert "status=204" in caplog.text
    assert " deprecated_unused=query.a " in caplog.text


def test_each_tool_call_has_a_line(notes):
    batch = [tool_call("listNotes", page=2), tool_call("addNote", replies=[{"inkColour": "a"}])]

    records = notes.call("POST", "/mcp", json=[*batch, tool_call("listNotes")])

    keys = ("tool", "operation", "client", "deprecated_used")
    assert [tuple(map(record.access.get, keys)) for record in records] == [
        ("listNotes", "listNotes", "billing", "query.page"),
        ("addNote", "addNote", "billing", "Note.inkColour"),
        ("listNotes", "listNotes", "billing", None),
    ]


@pytest.mark.parametrize("formatter", [PlainFormatter, JsonFormatter])
def test_a_line_is_the_same_with_and_without_a_record(notes, monkeypatch, caplog, formatter):
    handler, records = BatchingHandler(output := io.StringIO()), []
    handler.setFormatter(formatter())
    headers = {"Authorization": 'Bearer a "b"', "X-Request-Id": "YQ=="}
    with caplog.at_level(logging.INFO, "apivow.access"), monkeypatch.context() as patch:
        patch.setattr(logging.root, "handlers", [handler])
        notes.client.get("/notes?page=1", headers=headers)
        handler.addFilter(lambda record: not records.append(record))
        notes.client.get("/notes?page=1", headers=headers)

    varying = r"\d{4}-[\d:T.-]+Z|\d+\.\d+"
    batched, recorded = re.sub(varying, "", output.getvalue()).splitlines()
    assert (batched, len(records)) == (recorded, 1)


def test_batches_keep_their_order_and_stay_small():
    writes = []
    stream = io.StringIO()
    stream.write = writes.append
    handler = BatchingHandler(stream)

    async def log():
        for _ in range(30):
            handler.write_soon(list, (["a" * 199 + "\n"],))
        handler.handle(logging.makeLogRecord({"msg": "b"}))
        handler.write_soon(list, ("no line can be made", "of these"))
        handler.write_soon(list, (["c\n"],))
        await asyncio.sleep(0)

    asyncio.run(log())

    assert [*map(len, writes[:2]), *writes[2:]] == [4000, 2000, "b\n", "c\n"]


@pytest.mark.slow
def test_serve_writes_json_from_every_worker(notes, module_project, tmp_path):
    options = ("serve", "--log-format", "json", "--workers", "2")
    with (
        (tmp_path / "log").open("w") as log,
        serving(module_project.root, *options, stderr=log) as c,
    ):
        sent = c.get("/plain").headers["X-Request-Id"]

    entries = [*map(json.loads, (tmp_path / "log").read_text().splitlines())]
    assert [e["operation"] for e in entries if e.get("request_id") == sent] == ["plain"]
