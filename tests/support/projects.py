"""Projects in temporary folders: written, generated, imported and called."""

import importlib
import importlib.util
import inspect
import json
import os
import shutil
import subprocess
import sys
import textwrap
import uuid
from dataclasses import fields
from pathlib import Path

from falcon.testing import TestClient

from apivow.contract.diagnostics import BadSpec
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.project.generation import Generation

REPOSITORY = Path(__file__).parents[2]
HEAD = "openapi: 3.1.0\ninfo: {title: Test, version: 1.0.0}\n"
NO_SDKS = "[tool.apivow]\npython_sdk = false\ntypescript_sdk = false\n"
PLAIN_FIXTURE = {
    "tests/apivow_fixture.py": """
        from contextlib import nullcontext

        from apivow.testing import Fixture
        from handlers.app import app


        def fixture():
            return nullcontext(Fixture(app))
    """
}
"""It lets the drift tests and the fuzzer write to the project's own app."""


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for path, content in files.items():
            if isinstance(content, dict):
                content = json.dumps(content, indent=1)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        return self

    def spec(self, document, **others):
        """`document` is YAML or a dict, and gets `openapi` and `info` if it has none.

        SDKs are left out, unless the project has a pyproject.toml of its own.
        """
        if isinstance(document, dict):
            head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "1.0.0"}}
            files = {"spec/v1/openapi.json": head | document}
        else:
            text = textwrap.dedent(document).lstrip("\n")
            files = {"spec/v1/openapi.yaml": text if "openapi:" in text else HEAD + text}
        if not (self.root / "pyproject.toml").exists():
            files["pyproject.toml"] = NO_SDKS
        return self.write(files | {f"spec/{name}.yaml": text for name, text in others.items()})

    def load(self):
        return load_project(Folder(self.root))

    def errors(self):
        try:
            self.load()
        except BadSpec as bad:
            return [found for found in bad.diagnostics if found.is_error]
        return []

    def generate(self):
        generation = Generation(self.root, self.load())
        generation.tree.write()
        generation.write_stubs()
        return Generated(self.root / "generated")

    def read(self, path):
        return (self.root / path).read_text("utf-8")

    def run(self, *arguments, module="apivow", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.root, capture_output=True, text=True, check=False, **options
        )

    def mypy(self, *arguments):
        # Projects have the same module names, so two runs at once must not share a cache.
        cache = REPOSITORY / ".mypy_cache" / os.environ.get("PYTEST_XDIST_WORKER", "projects")
        return self.run("--strict", "--cache-dir", cache, *arguments, module="mypy")

    def lint_findings(self, *paths):
        """What ruff and strict mypy say of the project's code."""
        paths = paths or ("generated", "handlers")
        runs = [
            self.run("check", *paths, module="ruff"),
            self.run("format", "--check", *paths, module="ruff"),
            self.mypy(*paths),
        ]
        return "".join((run.stdout + run.stderr)[:4000] for run in runs if run.returncode)


def copy_of(name, project):
    """Fills `project` from tests/projects."""
    shutil.copytree(REPOSITORY / "tests/projects" / name, project.root, dirs_exist_ok=True)
    return project


def edit(project, path, old, new):
    text = project.read(path)
    assert old in text, f"{path} has no {old!r}"
    (project.root / path).write_text(text.replace(old, new, 1), "utf-8")


def snapshot(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


class Generated:
    """A `generated` package, imported under a name of its own."""

    def __init__(self, folder):
        self._name = f"generated_{uuid.uuid4().hex}"
        spec = importlib.util.spec_from_file_location(self._name, folder / "__init__.py")
        sys.modules[self._name] = importlib.util.module_from_spec(spec)
        self.folder = folder

    def module(self, name):
        return importlib.import_module(f"{self._name}.{name}")

    @property
    def models(self):
        return self.module("v1.models")

    def api(self, tag):
        return self.module(f"v1.api.{tag}")

    def document(self):
        return json.loads((self.folder / "v1/openapi.json").read_text("utf-8"))

    def app(self, handler=None, authenticators=None, **options):
        """`handler(request, context)`, sync or async, handles every operation."""
        wiring = self.module("app")
        tags = {tag.name: _Every(handler) for tag in fields(wiring.Handlers)} if handler else {}
        return wiring.create_app(
            wiring.Handlers(**tags), wiring.Authenticators(**authenticators or {}), **options
        )

    def client(self, *arguments, **options):
        return TestClient(self.app(*arguments, **options))

    def received(self, method, url, **options):
        """The request that a handler gets, or the response if it gets none."""
        seen = []
        client = self.client(lambda request, context: seen.append(request))
        response = client.simulate_request(method, url, **options)
        return seen[0] if seen else response


class _Every:
    def __init__(self, handler):
        self._handler = handler

    def __getattr__(self, _name):
        async def handle(request, context):
            result = self._handler(request, context)
            return await result if inspect.isawaitable(result) else result

        return handle
