"""Real documents as SDKs."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

from apivow.emit.sdk.python.examples import python_example
from apivow.emit.sdk.typescript.examples import typescript_example
from apivow.ir.api import Api
from apivow.ir.sdk.plan import Plan
from tests.support.commands import passes
from tests.support.typescript import compile_typescript, find_npm_program

PYRIGHT = "1.1.414"

# Calls every method as its example does, against a transport that only takes note.
PROBE = """
import json, sys, warnings
import httpx2

sys.path.insert(0, "generated/sdk/v1/python")
import corpus_sdk as sdk

warnings.simplefilter("ignore", sdk.ApiDeprecationWarning)
seen = []
transport = httpx2.MockTransport(lambda request: seen.append(request) or httpx2.Response(418))
client = sdk.Client("http://localhost", http_client=httpx2.Client(transport=transport))
for method, example in json.load(open("examples.json"))["python"]:
    try:
        exec(example)
    except sdk.ApiError as error:
        assert (error.status, seen[-1].method) == (418, method), example


def members(holder):
    return [getattr(holder, name) for name in vars(type(holder)) if not name.startswith("_")]

def methods(resource):
    return sum(1 if callable(member) else methods(member) for member in members(resource))

print(len(seen), sum(map(methods, members(sdk.AsyncClient("http://localhost")))))
"""


@pytest.fixture
def adopted(document, project):
    """The project, its plan, and how many operations the document has."""
    passes(project.run("init", ".", "--from", document))
    contract = project.load().contract
    with (document.parent / "SOURCES.tsv").open() as file:
        counts = {row["file"]: row["operations"] for row in csv.DictReader(file, delimiter="\t")}
    return Plan(Api(contract.majors["v1"], contract)), int(counts[document.name])


def test_every_operation_has_a_method_in_both_languages(adopted, project):
    plan, count = adopted
    methods, values = plan.methods.values(), plan.api.request_examples
    hidden = sum(each.visibility != "public" for each in plan.major.operations)
    examples = [(each.operation.method, python_example(each, values)) for each in methods]
    package = next(project.root.glob("generated/sdk/v1/python/*/py.typed")).parent
    package.rename(package.with_name("corpus_sdk"))
    project.write({"examples.json": {"python": examples}, "probe.py": PROBE})
    probe = project.run(module="probe")
    assert probe.stdout.split() == [str(count - hidden)] * 2, probe.stderr[-4000:]

    folder = project.root / "generated/sdk/v1/typescript"
    calls = "".join(f"{{\n{typescript_example(each, values)}\n}}\n" for each in methods)
    head = 'import { Client } from "./index.js";\nconst client = new Client();\n'
    (folder / "src/examples.ts").write_text(head + calls, "utf-8")
    compile_typescript(folder, "--strict", "--noEmit")


@pytest.mark.parametrize("name", ["openai", "stripe-2023"])
def test_type_checkers_take_a_python_program_but_for_its_typos(project, corpus, name):
    passes(project.run("init", ".", "--from", corpus / f"specs/{name}.yaml"))
    program = (Path(__file__).parent / f"programs/{name}.py.txt").read_text()
    folder = project.root / "generated/sdk/v1/python"
    (folder / "program.py").write_text(program)
    typos = {n for n, line in enumerate(program.splitlines(), 1) if line.endswith("# typo")}
    pyright = find_npm_program("pyright", "pyright", PYRIGHT)
    for checker in (
        [sys.executable, "-m", "mypy", "--strict"],
        [pyright, "--pythonpath", sys.executable],
    ):
        done = subprocess.run(
            [*checker, "program.py"], cwd=folder, capture_output=True, text=True, check=False
        )
        errors = re.findall(r"(\w+\.pyi?):(\d+)(?::\d+ -|:) error", done.stdout)
        assert set(errors) == {("program.py", str(n)) for n in typos}, done.stdout[:4000]
