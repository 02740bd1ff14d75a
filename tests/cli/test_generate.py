import os
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from apivow.project.generation import Generation
from apivow.project.missing_methods import missing_methods
from tests.support.commands import passes
from tests.support.projects import HEAD, Project, snapshot

pytestmark = pytest.mark.slow

SPEC = "paths: {/pets: {get: {tags: [pets]}}, /toys: {get: {tags: [toys]}}}"
OTHER = SPEC.replace("toys", "cats")


def test_the_same_spec_gives_the_same_bytes_anywhere(tmp_path):
    first, second = Project(tmp_path / "a"), Project(tmp_path / "elsewhere" / "b")
    for project, seed, locale in ((first, "1", "C"), (second, "2", "C.UTF-8")):
        shutil.copytree(Path(__file__).parents[2] / "spec", project.root / "spec")
        project.write({"ruff.toml": f"line-length = {seed}00"})
        project.run("generate", env=os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale})

    assert snapshot(first.root / "generated") == snapshot(second.root / "generated") != {}


def test_check_reports_drift_and_writes_nothing(project):
    project.spec(SPEC).run("generate")
    passes(project.run("generate", "--check"))
    project.spec(OTHER).write({"generated/errors.py": "edited"})
    before = snapshot(project.root)

    result = project.run("generate", "--check")

    assert result.returncode == 1
    assert "generated/errors.py: changed" in result.stdout
    assert "generated/v1/api/cats.py: missing" in result.stdout
    assert "generated/v1/api/toys.py: left over" in result.stdout
    assert snapshot(project.root) == before


def test_a_bad_spec_is_shown_and_changes_nothing(project):
    project.spec(SPEC).generate()
    project.spec("components: {schemas: {A: {type: strng}}}")
    before = snapshot(project.root)

    result = project.run("generate")

    assert result.returncode == 2
    assert result.stderr == (
        'spec/v1/openapi.yaml:3: error: `type` cannot be "strng".\n'
        "      3 | components: {schemas: {A: {type: strng}}}\n"
        "    fix: Did you mean `string`?\n\n"
        "1 error in the spec. Nothing was written.\n"
    )
    assert snapshot(project.root) == before


@pytest.mark.parametrize("command", ["generate", "routes", "serve", "dev"])
def test_outside_a_project_a_command_says_so(project, command):
    result = project.run(command)

    assert (result.returncode, result.stderr.startswith("error: There is no")) == (2, True)


def test_only_files_that_apivow_wrote_are_replaced_or_removed(project):
    project.spec(SPEC).generate()
    mine = {"generated/v1/api/mine.txt": "mine", "handlers/pets.py": "mine", "precious": "mine"}
    manifest = project.read("generated/.apivow-files") + "../precious\n"
    project.spec(OTHER).write(mine | {"generated/.apivow-files": manifest})

    result = project.run("generate")

    assert {path: project.read(path) for path in mine} == mine
    assert not (project.root / "generated/v1/api/toys.py").exists()
    assert (project.root / "handlers/toys.py").exists()
    assert "handlers/cats.py: a new stub" in result.stdout


def test_someone_elses_file_is_not_overwritten(project):
    result = project.spec(SPEC).write({"generated/app.py": "mine"}).run("generate")

    assert (result.returncode, project.read("generated/app.py")) == (2, "mine")


@pytest.mark.parametrize(("method", "calls"), [("write_bytes", 5), ("rename", 1), ("rename", 2)])
def test_a_run_that_dies_leaves_no_half_written_tree(project, method, calls):
    project.spec(SPEC).generate()
    project.spec(OTHER).write({"generated/mine.txt": "mine"})
    before = snapshot(project.root / "generated")
    dying = f"""
        import os, pathlib
        from apivow.cli import main

        real, seen = pathlib.Path.{method}, []

        def dying(path, argument):
            seen.extend([path] * (".apivow" in f"{{path}} {{argument}}"[:500].split("/")))
            return os._exit(9) if len(seen) == {calls} else real(path, argument)

        pathlib.Path.{method} = dying
        main(["generate"])
    """

    assert project.write({"dying.py": dying}).run(module="dying").returncode == 9
    assert snapshot(project.root / "generated") in (before, {})
    project.generate()
    assert project.read("generated/mine.txt") == "mine"
    assert (project.root / "generated/v1/api/cats.py").exists()


def test_the_advice_on_new_stubs_can_be_pasted_into_the_app(project):
    project.spec(SPEC).generate()
    versions = "majors: {v1: {prefix: /v1}, v2: {prefix: /v2}}\nsurfaces: {pages: {prefix: /p}}"
    others = {"v2/openapi": HEAD + SPEC.replace("s: {get", "s: {put"), "pages/openapi": HEAD + SPEC}
    project.spec(OTHER, versions=versions, **others, **{"v1/protocol": "socket: {path: /live}"})

    advice = project.run("generate").stdout.partition("import:\n")[2]
    imports, arguments = advice.split("and add to the arguments of `create_app`:\n")
    start = "from generated.app import Handlers, create_app\n"
    project.write({"handlers/app.py": f"{start}{dedent(imports)}create_app({arguments})"})

    assert project.run(module="handlers.app").stderr == ""
    assert [arguments.count(each) for each in (".adapt", "Handlers()", "socket=")] == [2, 3, 1]


def books(*names):
    return {"paths": {f"/{n}": {"get": {"operationId": n, "tags": ["books"]}} for n in names}}


def test_the_methods_that_a_class_lacks_are_named(project):
    socket = "socket: {path: /live}\ninbound:\n  move: {}\n"
    project.spec(books("a"), **{"v1/protocol": socket}).generate()
    project.spec(books(*"abcdef"), **{"v1/protocol": socket + "  jump: {}"})

    lines = passes(project.run("generate")).splitlines()[1:]

    method = "async def {}(self, request: api.{}Request, context: Context) -> None"
    on_jump = "async def on_jump(self, message: models.JumpMessage) -> None"
    assert lines == [
        *(
            f"handlers/books.py: add `{method.format(n, n.upper())}` to BooksHandlers."
            for n in "bcd"
        ),
        "handlers/books.py: BooksHandlers also lacks e, f.",
        f"handlers/socket.py: add `{on_jump}` to SocketHandlers.",
    ]


@pytest.mark.parametrize(
    ("source", "is_missing"),
    [
        ("raise SystemExit\nclass Mine(BooksApi[User]):\n  def b(self): a = 1", True),
        ("class Mine(api.BooksApi):\n  def a(self, request, context): ...", False),
        ("class Mine(api.BooksApi):\n  ...\n  # async def a(self): ...", True),
        ("class Mine(api.BooksApi):\n  a = shared", False),
        ("class Mine(Mixin, api.BooksApi): ...", False),
        ("class Base(api.BooksApi): ...\nclass Mine(Base):\n  async def a(self): ...", False),
        ("from elsewhere import BooksHandlers", False),
        ("class Mine(api.BooksApi", False),
    ],
)
def test_a_method_is_missing_only_if_the_file_shows_it(project, source, is_missing):
    project.spec(books("a")).write({"handlers/books.py": source})

    stubs = Generation(project.root, project.load()).stubs.files

    assert [[*found.signatures] for found in missing_methods(project.root, stubs)] == [
        ["a"]
    ] * is_missing
