import json
import os
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest

from apivow.project.cache import _seal, last_memo, valid_entry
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


def test_what_handlers_lack_is_said_as_a_full_run_says_it(tmp_path):
    project = Project(shutil.copytree(REPOSITORY / "tests/projects/billing", tmp_path / "copy"))
    generate(project)
    for file in project.root.glob("handlers/**/*.py"):
        file.write_text(file.read_text().replace("def ", "def old_"))
    assert valid_entry(project.root)

    quick = generate(project).stdout
    shutil.rmtree(project.root / ".apivow")

    assert "add `def " in quick
    assert "add `async def " in quick
    assert quick == generate(project).stdout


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


def forge(project):
    """Changes a result in the memo as no edit of the spec would."""
    file = project.root / ".apivow/memo"
    seal, results = file.read_bytes()[:32], file.read_bytes()[32:]
    assert b"Do not edit" in results
    forged = results.replace(b"Do not edit", b"Do NOT edit")
    file.write_bytes(seal + forged)
    return file, forged


def cut_short(project):
    os.truncate(project.root / ".apivow/memo", 1000)


def empty(project):
    project.write({".apivow/memo": b""})


def replace_with_a_folder(project):
    (project.root / ".apivow/memo").unlink()
    (project.root / ".apivow/memo").mkdir()


def spoil_generated(project):
    for file in project.root.glob("generated/**/*.py"):
        file.write_bytes(b"\xff")


@pytest.mark.parametrize(
    "damage", [forge, cut_short, empty, replace_with_a_folder, spoil_generated]
)
def test_damage_changes_no_byte(done, damage):
    before = files_of(done)
    damage(done)
    (done.root / "generated/errors.py").unlink()

    assert generate(done).exit_code == 0
    assert files_of(done) == before


def test_a_memo_from_another_installation_is_not_used(done, monkeypatch):
    assert last_memo(done.root)._earlier
    monkeypatch.setattr("apivow.project.cache._PACKAGE", done.root)

    assert not last_memo(done.root)._earlier


def test_the_cache_is_not_written_through_a_link(done):
    done.write({"precious": "mine"})
    for name in ("memo", "cache.json", ".gitignore"):
        (done.root / ".apivow" / name).unlink()
        (done.root / ".apivow" / name).symlink_to(done.root / "precious")

    assert generate(done).exit_code == 0
    assert done.read("precious") == "mine"


def test_a_read_only_project_fails_only_if_it_is_out_of_date(done, monkeypatch):
    """Permissions would not stop root."""

    def mkdir(path, *arguments, real=Path.mkdir, **options):
        if path.absolute().is_relative_to(done.root):
            raise PermissionError(path)
        real(path, *arguments, **options)

    shutil.rmtree(done.root / ".apivow")
    monkeypatch.setattr(Path, "mkdir", mkdir)
    assert generate(done).exit_code == 0

    (done.root / "generated/errors.py").unlink()
    assert generate(done).exit_code == 2


def test_the_memo_keeps_only_what_the_last_run_used(done):
    before = last_memo(done.root)._earlier
    for text in ("{type: integer, description: '*Other*'}", PET):
        generate(done.write({"shared/pet.yaml": text}))

    assert last_memo(done.root)._earlier.keys() <= before.keys()


def test_check_does_not_trust_the_memo(done):
    file, forged = forge(done)
    file.write_bytes(_seal(forged) + forged)
    (done.root / "generated/errors.py").unlink()
    generate(done)
    assert "Do NOT edit" in done.read("generated/errors.py")

    assert generate(done, "--check").exit_code == 1


def test_check_does_not_trust_the_receipt(done):
    receipt = json.loads(done.read(".apivow/cache.json"))
    receipt["written"]["errors.py"] = sha256(b"edited").hexdigest()
    done.write({"generated/errors.py": "edited", ".apivow/cache.json": receipt})
    assert valid_entry(done.root)

    assert generate(done, "--check").exit_code == 1
