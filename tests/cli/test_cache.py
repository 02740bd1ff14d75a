import json
import os
import random
import shutil
import subprocess
from hashlib import sha256

import pytest

from apivow.project.cache import valid_entry
from tests.support.gate import apivow
from tests.support.projects import NO_SDKS, REPOSITORY, Project, snapshot

SPEC = """
    paths: {/pets: {get: {tags: [pets]}}}
    components: {schemas: {Pet: {$ref: ../../shared/pet.yaml}}}
"""
PET = "{type: string, example: 1}"


def generate(project, *options):
    return apivow(project.root, "generate", *options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    generate(project.spec(SPEC).write({"shared/pet.yaml": PET}))
    return project.root


@pytest.fixture
def done(original, tmp_path):
    project = Project(shutil.copytree(original, tmp_path / "copy"))
    assert valid_entry(project.root)
    return project


def test_with_nothing_changed_it_says_what_a_full_run_says(done, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr("apivow.cli.generate.load_project")
        quick = generate(done)
    shutil.rmtree(done.root / ".apivow")

    assert "warning: This example does not fit" in quick.stderr
    assert (quick.exit_code, quick.output) == (0, generate(done).output)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("shared/pet.yaml", PET.replace("1", "2")),
        ("shared/pet.yaml", None),
        ("spec/v1/openapi.yaml", None),
        ("spec/errors.yaml", "http: {}"),
        ("spec/v1/protocol.yaml", "outbound: {}"),
        ("spec/v1/overlay.yaml", "actions: []"),
        ("spec/v2/openapi.yaml", "paths: {}"),
        ("pyproject.toml", NO_SDKS + "max_body_bytes = 5"),
        ("pyproject.toml", None),
        ("generated/errors.py", "edited"),
        ("generated/errors.py", None),
        ("generated/.apivow-files", None),
        ("handlers/pets.py", None),
        (".apivow/cache.json", '{"generator": '),
        (".apivow/cache.json", "[]"),
    ],
)
def test_a_change_is_noticed(done, path, text):
    if text is None:
        (done.root / path).unlink()
    else:
        done.write({path: text})

    assert valid_entry(done.root) is None


@pytest.mark.slow
def test_an_edit_of_apivow_itself_is_noticed(done, tmp_path):
    own = shutil.copytree(REPOSITORY / "codegen/apivow", tmp_path / "editable/apivow")
    env = os.environ | {"PYTHONPATH": str(own.parent)}
    done.run("generate", env=env)
    template = own / "emit/python/templates/parts.jinja"
    template.write_text(template.read_text().replace("Do not edit", "Never edit"))

    done.run("generate", env=env)

    assert "Never edit" in done.read("generated/app.py")


def files_of(project):
    return snapshot(project.root / "generated")


def test_after_an_edit_only_what_changed_is_laid_out_again(done, monkeypatch):
    seen = set()

    def run(command, cwd, real=subprocess.run, **options):
        seen.update(file.name for file in cwd.rglob("*.py") if file.stat().st_size)
        return real(command, cwd=cwd, **options)

    monkeypatch.setattr(subprocess, "run", run)
    generate(done.write({"shared/pet.yaml": "{type: integer}"}))

    assert seen == {"models.py"}


@pytest.mark.slow
def test_after_any_edits_the_bytes_are_those_of_a_full_run(tmp_path):
    chance, project = random.Random(1), Project(tmp_path / "edited")
    schemas, paths = {"Thing0": {"properties": {"id": {"type": "string"}}}}, {}

    def reference():
        return {"$ref": f"#/components/schemas/{chance.choice([*schemas])}"}

    def describe(n):
        chance.choice([*schemas.values()])["description"] = "Some words. " * n

    def add_property(n):
        added = chance.choice([reference(), {"type": "string", "format": "uuid", "readOnly": True}])
        chance.choice([*schemas.values()])["properties"][f"field{n}"] = added

    def add_schema(n):
        schemas[f"Thing{n}"] = {"properties": {"other": reference()}}

    def add_operation(n):
        body = {"description": "", "content": {"application/json": {"schema": reference()}}}
        paths[f"/p{n}"] = {"put": {"tags": [chance.choice("ab")], "requestBody": body}}

    def remove_operation(_):
        paths.pop(chance.choice([*paths, None]), None)

    def damage(_):
        sources = sorted(project.root.glob("generated/**/*.py"))
        for file in chance.sample(sources, min(len(sources), 9)):
            file.write_bytes(chance.choice([b"", b"\xff", file.read_bytes() + b"\n"]))

    def mix_up_the_cache(_):
        if (file := project.root / ".apivow/cache.json").exists():
            entry = json.loads(file.read_text())
            digests = chance.sample([*entry["layouts"].values()], len(entry["layouts"]))
            entry["layouts"] = dict(zip(entry["layouts"], digests, strict=True))
            file.write_text(json.dumps(entry | {"read": {"gone": "0"}}))

    edits = [describe, add_property, add_schema, add_operation, remove_operation]
    edits = [*edits, add_operation, damage, mix_up_the_cache] * 2
    for n, edit in enumerate(chance.sample(edits, len(edits)), 1):
        edit(n)
        fresh = Project(tmp_path / str(n))
        for own in (project, fresh):
            own.write({"pyproject.toml": "[tool.apivow]"})
            own.spec({"paths": paths, "components": {"schemas": schemas}})
            assert generate(own).exit_code == 0
        assert files_of(project) == files_of(fresh), edit.__name__


def test_check_does_not_trust_the_receipt(done):
    receipt = json.loads(done.read(".apivow/cache.json"))
    receipt["written"]["errors.py"] = sha256(b"edited").hexdigest()
    done.write({"generated/errors.py": "edited", ".apivow/cache.json": receipt})
    assert valid_entry(done.root)

    assert generate(done, "--check").exit_code == 1
