"""What only the TypeScript SDK has: narrowing, signals, and browsers."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.sdk.wires import Reply, reply, scripted, stream
from tests.support.typescript import compile_typescript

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
OPEN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


@pytest.fixture(scope="module")
def built(generated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage") / "sdk"
    shutil.copytree(generated.folder / "sdk/v1/typescript", folder)
    shutil.copy(Path(__file__).with_name("usage.ts"), folder / "src")
    compile_typescript(folder, "--exactOptionalPropertyTypes")
    return folder / "dist"


def test_calls_are_typed_and_can_be_cancelled(built):
    code = "console.log(JSON.stringify(await (await import('./usage.js')).run(process.argv[1])))"
    with scripted(QUIET) as server:
        command = ["node", "--input-type=module", "-e", code, server.url]
        # A timer or a socket that was left open would hold Node past this.
        output = subprocess.check_output(command, cwd=built, timeout=45)
    assert json.loads(output) == OUTCOME


@pytest.fixture
def in_browser(built):
    """Runs a function in a page of the server's origin. The SDK's files come from disk."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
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
