"""Programs written to the last release's manual, with that release's SDKs and with today's."""

import sys

import pytest

from apivow.runtime import Event, Principal
from tests.sdk.api import FILE, NUMBER, TEXT, body, operation, parameter
from tests.support.commands import run
from tests.support.drivers import WITH_SDKS
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref
from tests.support.servers import serving_app
from tests.support.typescript import compile_typescript

pytestmark = pytest.mark.released
NOTE = json_content(ref("Note"))
DOCUMENT = {
    "security": [{"token": []}],
    "paths": {
        "/notes": {
            "post": operation(
                "notes.create", NOTE, requestBody=body("application/json", ref("Note"))
            )
        },
        "/notes/{id}": {
            "get": operation("notes.get", NOTE, parameters=[parameter("id", "path", NUMBER)])
        },
        "/files": {
            "post": operation(
                "files.echo",
                {"content": {"image/png": {"schema": FILE}}},
                requestBody=body("multipart/form-data", record("file", file=FILE)),
            )
        },
        "/ticks": {
            "get": operation(
                "ticks.list", {"content": {"text/event-stream": {"schema": ref("Owner")}}}
            )
        },
    },
    "components": {
        "schemas": {
            "Note": record(
                "text", text=TEXT, title={"type": ["string", "null"]}, owner=ref("Owner")
            ),
            "Owner": record("fullName", fullName=TEXT),
        },
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    },
}
PROGRAM = """
import asyncio, io, sys
from test_sdk import ABSENT, ApiError, AsyncClient, Client, UploadedFile
from test_sdk.codes import SdkCode
from test_sdk.models import Note, Owner

url = sys.argv[1]
with Client(url, token="old", renew_token=lambda: "good", timeout=10, max_retries=0) as client:
    note = client.notes.create(text="a", owner={"fullName": "A"})
    assert note == Note(text="a", owner=Owner(full_name="A")) and note.title is ABSENT
    assert client.notes.create(**dict(note)) == note
    assert client.notes.create(text="a", title=None, extra_headers={"X-A": "1"}).title is None
    raw = client.with_raw_response(client.notes.get)(1)
    assert (raw.status, raw.data.text, raw.data.model_extra) == (200, "1", {})
    for file in (b"png", io.BytesIO(b"png"), UploadedFile(b"png", "a.png", "image/png")):
        assert client.files.echo(file=file) == b"png"
    with client.ticks.list() as events:
        assert [(event.event, event.data.full_name) for event in events] == [("message", "A")]
    try:
        client.notes.create(text="a", owner={})
    except ValueError:
        print("checked")
try:
    Client(url, credentials={"token": "bad"}).notes.get(1)
except ApiError as error:
    print(error.status, bool(error.message), type(error.body).__name__, error.retry_after)

async def later():
    async with AsyncClient(url, token="good") as client:
        print((await client.notes.get(2)).text, SdkCode("connection_failed"))

asyncio.run(later())
"""
TYPESCRIPT_PROGRAM = """
import { ApiError, Client, type models, SdkCode } from "./index.js";

declare const process: { argv: string[] };
const baseUrl = process.argv[2];
const client = new Client({ baseUrl, token: "old", renewToken: () => "good", timeoutMs: 10_000 });
const note: models.Note = await client.notes.create({ text: "a", owner: { fullName: "A" } });
const extraHeaders = { "X-A": "1" };
const cleared = await client.notes.create({ ...note, title: null }, { extraHeaders });
console.log(note.owner?.fullName, note.title, cleared.title);
const { data, status, headers } = await client.notes.get(1).withResponse();
console.log(data.text, status, headers.get("content-type"));
const bytes = new TextEncoder().encode("png");
for (const file of [bytes, new Blob([bytes]), new File([bytes], "a.png")]) {
  console.log(new TextDecoder().decode(await client.files.echo({ file })));
}
for await (const { event, data } of await client.ticks.list()) console.log(event, data.fullName);
const refused = new Client({ baseUrl, credentials: { token: "bad" }, fetch });
for (const options of [{}, { signal: AbortSignal.abort() }]) {
  await refused.notes.get(1, {}, options).catch((error: unknown) => {
    if (error instanceof ApiError) console.log(error.status, error.code === SdkCode.ABORTED);
  });
}
"""


async def only(event):
    yield event


async def authenticate(credential, request):
    return Principal(subject="a") if credential == "good" else None


def test_old_and_new_sdks_run_them_against_todays_server(release, tmp_path):
    old, new = (Project(tmp_path / name).write(WITH_SDKS).spec(DOCUMENT) for name in "ab")
    release.apivow("generate", cwd=old.root)
    generated = new.generate()

    def handle(request, context):
        if hasattr(request, "id"):
            return generated.models.Note(text=str(request.id))
        if not hasattr(request, "body"):
            return only(Event(generated.models.Owner(full_name="A")))
        return request.body.file.data if hasattr(request.body, "file") else request.body

    with serving_app(generated.app(handle, {"token": authenticate})) as client:
        for project in (old, new):
            folder = project.root / "generated/sdk/v1/python"
            printed = run(sys.executable, "-c", PROGRAM, str(client.base_url), cwd=folder)
            assert printed.splitlines() == ["checked", "401 True dict None", "2 connection_failed"]

            sdk = Project(project.root / "generated/sdk/v1/typescript")
            compile_typescript(sdk.write({"src/program.ts": TYPESCRIPT_PROGRAM}).root)
            printed = run("node", "dist/program.js", str(client.base_url), cwd=sdk.root)
            assert printed.splitlines() == [
                *("A undefined null", "1 200 application/json", "png", "png", "png"),
                *("message A", "401 false", "undefined true"),
            ]
