import subprocess

import pytest

from apivow.contract.memo import Memo
from apivow.emit.python import stub_parts
from apivow.emit.python.formatting import formatted
from tests.support.projects import snapshot


@pytest.fixture
def split(monkeypatch):
    def every_class():
        monkeypatch.setattr(stub_parts, "LARGE", 0)
        monkeypatch.setattr(stub_parts, "CLASSES_IN_A_PART", 1)

    return every_class


@pytest.mark.parametrize("name", ["Plain", "Absent", "AsyncIterator"])
def test_the_parts_add_up_to_what_ruff_makes_of_the_whole(project, split, name):
    """A model called `Warning` makes the server's modules stubs too."""
    project.write({"pyproject.toml": "[tool.apivow]\ntypescript_sdk = false"}).spec(f"""
        paths:
          /pets:
            post:
              requestBody:
                content: {{application/json: {{schema: {{$ref: '#/components/schemas/Warning'}}}}}}
              responses:
                '200': {{description: One., headers: {{At: {{schema: {{format: date}}}}}}}}
                '201': {{description: Another.}}
        components:
          schemas:
            {name}: {{properties: {{id: {{type: string, format: uuid}}}}}}
            Cat: {{required: [kind], properties: {{kind: {{const: cat}}}}}}
            Dog: {{required: [kind], properties: {{kind: {{const: dog}}}}}}
            Pet: {{oneOf: [$ref: '#/components/schemas/Cat', $ref: '#/components/schemas/Dog']}}
            Warning:
              description: "Text.\\n\\nclass _Cut:\\n    pass\\n\\nclass Not: ..."
              properties:
                born: {{type: string, format: date}}
                other: {{$ref: '#/components/schemas/{name}'}}
                pet: {{$ref: '#/components/schemas/Pet'}}
    """)
    whole = snapshot(project.generate().folder)
    split()

    assert snapshot(project.generate().folder) == whole


def test_a_new_class_is_all_that_ruff_is_given(split, monkeypatch):
    def stub(*names):
        return {"a.pyi": "import os\n" + "".join(f"\n\nclass {n}:\n    x:int\n" for n in names)}

    def run(command, cwd, real=subprocess.run, **options):
        seen.extend(file.read_text() for file in cwd.glob("*.pyi"))
        return real(command, cwd=cwd, **options)

    split()
    seen = []
    with Memo().active():
        formatted(stub("Ant", "Cat"))
        monkeypatch.setattr(subprocess, "run", run)
        result = formatted(stub("Ant", "Bee", "Cat"))

    assert result["a.pyi"].count("    x: int\n") == 3
    assert {("Ant" in text, "Bee" in text, "Cat" in text) for text in seen} == {
        (False, True, False)
    }
