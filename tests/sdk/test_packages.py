"""Each SDK as a partner installs it: alone, with no apivow."""

import json

import pytest

from tests.sdk import api
from tests.support.commands import run
from tests.support.projects import Project
from tests.support.typescript import compile_typescript
from tests.support.wires import reply, scripted

pytestmark = pytest.mark.packaging


def test_the_python_sdk_builds_and_installs(generated, tmp_path):
    run("uv", "build", "--out-dir", tmp_path, cwd=generated.folder / "sdk/v1/python")
    python = tmp_path / "env/bin/python"
    run("uv", "venv", "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, *tmp_path.glob("*.whl"), cwd=tmp_path)
    code = "import sys, test_sdk; print(test_sdk.Client(sys.argv[1]).pets.get().name)"
    with scripted(reply({"name": "A"})) as server:
        assert run(python, "-c", code, server.url, cwd=tmp_path) == "A\n"
    assert list(tmp_path.glob("env/lib/*/site-packages/test_sdk/py.typed"))
    assert not list(tmp_path.glob("env/lib/*/site-packages/apivow*"))


ADDITION = """import { Client } from "./index.js";
export const petName = async (client: Client) => (await client.pets.get())?.name;"""
PROGRAM = """import { Client } from "test-sdk";
import { petName } from "test-sdk/names";
import { PetsResource } from "test-sdk/resources/pets";

declare const process: { argv: string[] };
const options = { baseUrl: process.argv[2] };
// @ts-expect-error
() => new Client(options).bodies.json({ text: 1 });
Promise.all([petName(new Client(options)), new PetsResource(options).get()]).then(([name, pet]) =>
  console.log(name?.trim(), pet?.name.trim()),
);"""


def test_the_typescript_sdk_installs_as_an_es_module_and_as_commonjs(project, tmp_path_factory):
    settings = '[tool.apivow]\ntypescript_additions = "sdk"\n'
    info = {"title": "Test", "version": "1.0.0", "license": {"name": "MIT", "identifier": "MIT"}}
    info["x-repository"] = "https://example.com/sdk"
    project.write({"pyproject.toml": settings, "sdk/v1/names.ts": ADDITION})
    source = project.spec(api.document() | {"info": info}).generate().folder / "sdk/v1/typescript"
    # Node16 cannot require an ES module, so the compiler must find types of the right kind.
    options = {"strict": True, "module": "Node16", "target": "ES2022", "types": []}
    files = {"esm.mts": PROGRAM, "cjs.cts": PROGRAM, "tsconfig.json": {"compilerOptions": options}}
    app = Project(tmp_path_factory.mktemp("app")).write(files).root

    run("npm", "install", "--no-audit", "--ignore-scripts", cwd=source)
    run("npm", "pack", cwd=source)
    run("npm", "install", "--no-audit", "--prefix", app, *source.glob("*.tgz"), cwd=app)
    compile_typescript(app)

    with scripted(reply({"name": "A"})) as server:
        for program in ("esm.mjs", "cjs.cjs"):
            command = ("node", "--no-experimental-require-module", program, server.url)
            assert run(*command, cwd=app) == "A A\n"
    assert [folder.name for folder in app.glob("node_modules/[!.]*")] == ["test-sdk"]
    manifest = json.loads((app / "node_modules/test-sdk/package.json").read_text())
    assert (manifest["license"], manifest["repository"]["url"]) == ("MIT", info["x-repository"])
