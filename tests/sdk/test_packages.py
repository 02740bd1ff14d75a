"""Each SDK as a partner installs it: alone, with no apivow."""

import shutil
import subprocess

import pytest

from tests.sdk.wires import reply, scripted

pytestmark = pytest.mark.packaging


def run(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


def test_the_python_sdk_builds_and_installs(generated, tmp_path):
    run("uv", "build", "--out-dir", tmp_path, cwd=generated.folder / "sdk/v1/python")
    python = tmp_path / "env/bin/python"
    run("uv", "venv", "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, *tmp_path.glob("*.whl"), cwd=tmp_path)
    code = "import sys, test_sdk; print(test_sdk.Client(sys.argv[1]).pets.get().name)"
    with scripted(reply({"name": "A"})) as server:
        assert run(python, "-c", code, server.url, cwd=tmp_path) == "A"
    assert list(tmp_path.glob("env/lib/*/site-packages/test_sdk/py.typed"))
    assert not list(tmp_path.glob("env/lib/*/site-packages/apivow*"))


def test_the_typescript_sdk_builds_and_installs(generated, tmp_path):
    source, app = tmp_path / "source", tmp_path / "app"
    shutil.copytree(generated.folder / "sdk/v1/typescript", source)
    run("npm", "install", "--no-audit", cwd=source)
    run("npm", "pack", cwd=source)
    run("npm", "install", "--no-audit", "--prefix", app, *source.glob("*.tgz"), cwd=tmp_path)
    code = """import { Client } from "test-sdk";
        console.log((await new Client({ baseUrl: process.argv[1] }).pets.get()).name);"""
    with scripted(reply({"name": "A"})) as server:
        assert run("node", "--input-type=module", "-e", code, server.url, cwd=app) == "A"
    assert [each.name for each in app.glob("node_modules/[!.]*")] == ["test-sdk"]
    assert (app / "node_modules/test-sdk/dist/index.d.ts").exists()
