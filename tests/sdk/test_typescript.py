"""What only the TypeScript SDK has: narrowing, signals, its ways of sending, and browsers."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.sdk.deliveries import PAID, SECRET, delivery
from tests.support.browser import chromium
from tests.support.typescript import compile_typescript
from tests.support.wires import Reply, refusal, reply, scripted, stream

pytestmark = pytest.mark.slow

QUIET = stream("event: line\nid: 1\ndata: 1\n\n", 60.0)
OUTCOME = {
    "call": "aborted",
    "before": "aborted",
    "stream": "aborted",
    "closed": "no error",
    "constants": ["slow_down", "offline", "read"],
    "scopes": [True, False],
}
PAGE = Reply(200, (b"<link rel=icon href=data:,>",), {"Content-Type": "text/html"})
THROUGH_FETCH = "const own = fetch; globalThis.fetch = (...given) => own(...given);"
OPEN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


@pytest.fixture(scope="module")
def built(generated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage") / "sdk"
    shutil.copytree(generated.folder / "sdk/v1/typescript", folder)
    shutil.copy(Path(__file__).with_name("usage.ts"), folder / "src")
    compile_typescript(folder, "--exactOptionalPropertyTypes")
    return folder / "dist"


@pytest.fixture
def in_node(built):
    """Runs a function's body, which has `sdk`, `baseUrl`, `assert` and `fs`."""

    def run(server, body, **environment):
        code = f"""import assert from "node:assert/strict";
            import fs from "node:fs";
            import * as sdk from "./index.js";
            const baseUrl = process.argv[1];
            console.log(JSON.stringify(await (async () => {{ {body} }})() ?? null));"""
        command = ["node", "--input-type=module", "-e", code, server.url]
        # A timer or a socket that was left open would hold Node past this.
        output = subprocess.check_output(
            command, cwd=built, timeout=45, env=os.environ | environment
        )
        return json.loads(output)

    return run


@pytest.mark.parametrize("setup", ["", THROUGH_FETCH], ids=["http", "fetch"])
def test_calls_are_typed_and_can_be_cancelled(in_node, setup):
    with scripted(QUIET) as server:
        assert (
            in_node(server, f"{setup} return (await import('./usage.js')).run(baseUrl)") == OUTCOME
        )


def test_a_fetch_or_a_dispatcher_of_the_programs_is_not_bypassed(in_node):
    body = """const client = new sdk.Client({ baseUrl, maxRetries: 0 });
        const own = fetch;
        globalThis.fetch = async () => Response.json({ name: "mock" });
        const mocked = await client.pets.get();
        globalThis.fetch = own;
        class ProxyAgent { dispatch() { throw new Error("proxy"); } }
        globalThis[Symbol.for("undici.globalDispatcher.1")] = new ProxyAgent();
        return [mocked.name, await client.pets.get().catch(({ cause }) => cause.cause.message)];"""
    with scripted(reply({"name": "real"})) as server:
        assert (in_node(server, body), server.seen) == (["mock", "proxy"], [])


def test_each_attempt_is_signed_over_the_bytes_that_are_sent(in_node):
    body = """const { bodies } = new sdk.Client({ baseUrl, maxRetryDelayMs: 10 });
        let attempts = 0;
        const headersFromBody = async (bytes) =>
          ({ Signature: `${++attempts} ${Buffer.from(bytes).toString("hex")}` });
        await bodies.json({ text: "é" }, { headersFromBody });
        const once = new Blob(["up"]).stream();
        return bodies.raw({ body: once }, { headersFromBody }).catch(String);"""
    with scripted(refusal(429, "slow", retry_after="0"), reply({})) as server:
        assert "not a stream" in in_node(server, body)
    sent = server.seen[0].body.hex()
    assert [seen.headers["Signature"] for seen in server.seen] == [f"1 {sent}", f"2 {sent}"]


def test_only_an_agent_with_no_options_is_bypassed(in_node):
    body = """const { mayUseNodeHttp } = await import("./core/node.js");
        new Headers();
        const key = Symbol.for("undici.globalDispatcher.1");
        const usual = mayUseNodeHttp();
        globalThis[key] = new globalThis[key].constructor({ connect: { ca: "private" } });
        return [usual, mayUseNodeHttp()];"""
    with scripted(reply({})) as server:
        assert in_node(server, body) == [True, False]


def test_a_body_may_be_compressed_twice(in_node):
    packed = gzip.compress(gzip.compress(b'{"name": "a"}'))
    with scripted(Reply(200, (packed,), {"Content-Encoding": "gzip, gzip"})) as server:
        assert in_node(server, "return new sdk.Client({ baseUrl }).pets.get();") == {"name": "a"}


@pytest.mark.parametrize("name", ["ids", "offset", "numbered"])
def test_a_walk_goes_on_though_the_caller_empties_each_page(in_node, name):
    body = f"""const taken = [];
        for await (const {{ rows }} of new sdk.Client({{ baseUrl }}).pages.{name}().iterPages()) {{
          while (rows.length) taken.push(rows.shift().id);
        }}
        return taken;"""
    replies = [reply({"rows": [{"id": id_} for id_ in ids]}) for ids in ("ab", "c", "")]
    with scripted(*replies) as server:
        assert in_node(server, body) == ["a", "b", "c"]


def test_no_call_waits_for_ever_for_a_new_token(in_node):
    body = """const options = { baseUrl, token: "a", timeoutMs: 1000 };
        const own = new sdk.Client({ ...options, renewToken: () => own.auth.me() });
        const stop = new AbortController();
        const renewToken = () => new Promise(() => stop.abort());
        const slow = new sdk.Client({ ...options, renewToken });
        const calls = [own.auth.me(), slow.auth.me({}, { signal: stop.signal })];
        return Promise.all(calls.map((call) => call.catch(({ code }) => code)));"""
    with scripted(refusal(401, "bad_token")) as server:
        assert in_node(server, body) == ["bad_token", "aborted"]


def test_a_resource_stands_alone_names_itself_and_reads_gzip(in_node):
    body = """const { PetsResource } = await import("./resources/pets.js");
        return new PetsResource({ baseUrl }).get();"""
    packed = gzip.compress(json.dumps({"name": "é" * 100_000}).encode())
    with scripted(Reply(200, (packed[:9], packed[9:]), {"Content-Encoding": "gzip"})) as server:
        assert in_node(server, body) == {"name": "é" * 100_000}
    assert server.seen[0].headers["User-Agent"].startswith("test-sdk/1.0.0")


def test_gzip_that_is_cut_short_fails_the_call_and_not_the_process(in_node):
    body = """const client = new sdk.Client({ baseUrl, maxRetries: 0 });
        return client.pets.get().catch(({ name }) => name);"""
    with scripted(Reply(200, (gzip.compress(b"{}")[:12],), {"Content-Encoding": "gzip"})) as server:
        assert in_node(server, body) == "ApiConnectionError"


def test_a_page_is_plain_data_and_a_call_can_be_walked_unawaited(in_node):
    body = """const { pages } = new sdk.Client({ baseUrl });
        assert.deepEqual(await pages.bare(), [{ id: "a" }]);
        const seen = [];
        for await (const row of pages.bare()) seen.push(row);
        for await (const page of pages.bare().iterPages()) seen.push(page);
        return seen;"""
    first, last = reply([{"id": "a"}], Link="<?p=2>; rel=next"), reply([{"id": "b"}])
    with scripted(first, first, last, first, last) as server:
        assert in_node(server, body) == [{"id": "a"}, {"id": "b"}, [{"id": "a"}], [{"id": "b"}]]


@pytest.mark.parametrize("setup", ["", THROUGH_FETCH], ids=["http", "fetch"])
def test_files_are_sent_from_node_and_web_streams(in_node, built, setup):
    body = """const { bodies } = new sdk.Client({ baseUrl });
        const more = [new sdk.Upload(new Blob(["web"]).stream(), "b.png", "image/png")];
        const file = fs.createReadStream("./index.js");
        await bodies.upload({ file, more });
        await assert.rejects(bodies.upload({ file }), /read already/);
        return bodies.upload({ file: fs.createReadStream("absent") }).catch(({ code }) => code);"""
    with scripted(reply({})) as server:
        assert in_node(server, setup + body) == "ENOENT"
    sent = server.seen[0].body
    assert b'filename="index.js"' in sent
    assert (built / "index.js").read_bytes() in sent
    assert b'filename="b.png"\r\nContent-Type: image/png\r\n\r\nweb\r\n' in sent


def test_the_log_is_off_until_asked_for_and_shows_no_value(in_node):
    body = """const lines = [];
        console.error = (line) => lines.push(line.replace(/\\d+ ms/, "N ms"));
        const client = new sdk.Client({ baseUrl, token: "secret", maxRetryDelayMs: 1 });
        await client.bodies.clash("secret", { id: "secret" }, { extraQuery: { key: "secret" } });
        return lines;"""
    with scripted(
        refusal(429, "slow_down", Retry_After="0"), reply({}, X_Request_Id="r")
    ) as server:
        assert in_node(server, body, TEST_SDK_LOG="info") == [
            "bodies.clash: POST /api/v1/clash/{id} gave 429 in N ms",
            "bodies.clash: trying again in N ms",
            "bodies.clash: POST /api/v1/clash/{id} gave 200 (r) in N ms",
        ]
        assert in_node(server, body) == []


@pytest.fixture
def in_browser(built):
    """Runs a function in a page of the server's origin. The SDK's files come from disk."""
    with chromium() as browser:
        page = browser.new_page()
        page.route(
            "**/sdk/**",
            lambda route: route.fulfill(path=built / route.request.url.split("/sdk/")[1]),
        )

        def run(server, function):
            page.goto(f"{server.url}/page")
            return page.evaluate(function)

        yield run


@pytest.mark.outside_tools
def test_it_runs_in_a_browser(in_browser):
    with scripted(PAGE, QUIET) as server:
        function = "async () => (await import('/sdk/usage.js')).run(location.origin)"
        assert in_browser(server, function) == OUTCOME


@pytest.mark.outside_tools
def test_a_browser_pages_uploads_downloads_and_verifies(in_browser):
    body, headers = delivery(PAID)
    function = f"""async () => {{
        const {{ Client, verifyWebhook }} = await import('/sdk/index.js');
        const client = new Client({{ baseUrl: location.origin }});
        const seen = [await verifyWebhook(...{json.dumps([body.decode(), headers, SECRET])})];
        for await (const row of client.pages.bare()) seen.push(row.id);
        const bytes = await client.bodies.raw({{ body: new Blob(['up']).stream() }}).asStream();
        return [...seen, await new Response(bytes).text()];
    }}"""
    pages = reply([{"id": "a"}], Link="<?p=2>; rel=next"), reply([{"id": "b"}])
    with scripted(PAGE, *pages, Reply(200, (b"down",))) as server:
        assert in_browser(server, function) == [PAID, "a", "b", "down"]
    assert server.seen[-1].body == b"up"


@pytest.mark.outside_tools
def test_a_browser_takes_no_credential_to_another_origin(in_browser):
    function = """async () => {
        const { Client } = await import('/sdk/index.js');
        const credentials = { head: 'secret', query: 'q', cookie: 'c' };
        const { auth } = new Client({ baseUrl: location.origin, token: 'secret', credentials });
        return [await auth.me(), await auth.keys().catch((error) => error.code)];
    }"""
    with (
        scripted(Reply(200, reply("there").chunks, OPEN)) as other,
        scripted(PAGE, Reply(302, headers={"Location": other.url})) as server,
    ):
        assert in_browser(server, function) == ["there", "invalid_response"]
    assert ["secret" in str(each.headers) for each in other.seen] == [False]
