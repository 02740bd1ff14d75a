"""The official suite, against a strict project that has the tools it asks for."""

import subprocess
from pathlib import Path

import pytest

from apivow.runtime import ApiError
from tests.support.mcp import MODERN
from tests.support.servers import serving_app

pytestmark = pytest.mark.conformance

HERE = Path(__file__).parent
LEGACY = "2025-11-25"
TOOLS = {
    "test_simple_text": ("text/plain", "Some text."),
    "test_image_content": ("image/png", b"an image"),
    "test_audio_content": ("audio/wav", b"a sound"),
    "test_embedded_resource": ("application/zip", b"a file"),
    "test_error_handling": ("text/plain", None),
}
IN_BOTH_ERAS = (
    *("tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-audio"),
    *("tools-call-embedded-resource", "tools-call-error", "dns-rebinding-protection"),
)
SCENARIOS = [
    *((each, LEGACY) for each in ("server-initialize", "ping", *IN_BOTH_ERAS)),
    *((each, MODERN) for each in ("server-stateless", "http-header-validation", "caching")),
    *((each, MODERN) for each in ("server-sse-multiple-streams", *IN_BOTH_ERAS)),
]


def answer(_request, context):
    if (result := TOOLS[context.operation][1]) is None:
        raise ApiError("It failed.", status=409)
    return result


@pytest.fixture(scope="module")
def url(module_project):
    paths = {
        f"/{name}": {
            "get": {
                "operationId": name,
                "x-mcp": True,
                "responses": {"200": {"content": {kind: {}}}},
            }
        }
        for name, (kind, _) in TOOLS.items()
    }
    with serving_app(module_project.spec({"paths": paths}).generate().app(answer)) as client:
        yield str(client.base_url.join("/mcp"))


@pytest.mark.parametrize(("scenario", "revision"), SCENARIOS)
def test_scenario(url, scenario, revision, tmp_path):
    command = [HERE / "node_modules/.bin/conformance", "server", "--url", url]
    command += ["--spec-version", revision, "--scenario", scenario]
    command += ["--expected-failures", HERE / "expected-failures.yaml"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    print(run.stdout, run.stderr)
    assert (run.returncode, "SUCCESS" in run.stdout) == (0, True)
