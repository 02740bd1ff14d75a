"""The last release's SDKs call today's server, and today's spec keeps its promise."""

import json
from pathlib import Path

import pytest

from tests.companion.support.scripted_model import says
from tests.support.commands import passes, run
from tests.support.projects import REPOSITORY, Project
from tests.support.released import COMMIT
from tests.support.typescript import compile_typescript

pytestmark = pytest.mark.released

HERE = Path(__file__).parent


def test_the_spec_passes_the_gate():
    passes(Project(REPOSITORY).run("check", "--against", COMMIT))


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_an_sdk_calls_streams_and_is_refused(release, server, user, model, language):
    sdk = release.root / "generated/sdk/v1" / language
    if language == "python":
        program = (release.python, HERE / "client.py")
        run("uv", "pip", "install", "--python", release.python, ".[websocket]", cwd=sdk)
    else:
        program = ("node", "--experimental-websocket", HERE / "client.mjs", sdk / "dist/index.js")
        compile_typescript(sdk)
    model.will(says("Good morning"))

    printed = run(*program, str(server.client.base_url), user.token, cwd=sdk, no_proxy="127.0.0.1")

    assert json.loads(printed) == {
        "reply": "Good morning",
        "events": [["sse", "Good morning"], ["websocket", "Good morning"]],
        "facts": ["Likes tea"],
        "refusal": [404, "not_found"],
    }
