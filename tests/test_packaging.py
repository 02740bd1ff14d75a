"""apivow as a stranger installs it, from the last commit, and the project that it then starts."""

import json
import os
import re
import shutil
import sys

import pytest
import yaml

from tests.support.commands import attempt, commit_all, run
from tests.support.projects import REPOSITORY
from tests.support.servers import serving

pytestmark = pytest.mark.packaging

MAX_PACKAGES = 30
TOP_LEVEL = """
from importlib.metadata import files
tops = {file.parts[0] for file in files("apivow")}
print(*(top for top in tops if top != ".." and not top.endswith(".dist-info")))
"""


def install(source, machine):
    """Leaves a clone and an environment in that folder, and returns the environment's programs."""
    run("git", "clone", REPOSITORY, machine / "clone", cwd=REPOSITORY)
    run("uv", "venv", "--python", sys.executable, cwd=machine)
    run("uv", "build", "--wheel", "--out-dir=dist", "clone", cwd=machine)
    [wheel] = machine.glob("dist/*.whl")
    arguments = {
        "clone": ["./clone"],
        "editable": ["--editable", "./clone"],
        "git": [f"git+{(machine / 'clone').as_uri()}"],
    }
    run("uv", "pip", "install", *arguments.get(source, [wheel]), cwd=machine)
    if source == "find-links":
        by_name = ("--no-index", "--find-links=dist", "--no-deps", "apivow")
        run("uv", "pip", "uninstall", "apivow", cwd=machine)
        run("uv", "pip", "install", *by_name, cwd=machine)
        assert not list(machine.glob(".venv/lib/*/site-packages/apivow-*/direct_url.json"))
    return machine / ".venv/bin"


def workflow_commands(project):
    workflow = yaml.safe_load((project / ".github/workflows/api.yml").read_text())
    commands = [step["run"] for step in workflow["jobs"]["api"]["steps"] if "run" in step]
    commands.remove("pipx install uv")
    return commands


@pytest.mark.parametrize("source", ["clone", "editable", "wheel", "git", "find-links"])
def test_a_new_project_passes_its_workflow_on_another_machine(tmp_path, source):
    machine, project = tmp_path / "machine", tmp_path / "elsewhere"
    run(install(source, machine) / "apivow", "init", "shop", cwd=machine)
    packages = json.loads(run("uv", "pip", "list", "--format=json", cwd=machine))
    commit_all(machine / "shop")
    run("git", "clone", machine / "shop", project, cwd=tmp_path)
    shutil.rmtree(machine)

    printed = [
        run("bash", "-ec", command, cwd=project, BASELINE="HEAD")
        for command in workflow_commands(project)
    ]

    assert " passed" in printed[-1]
    assert len(packages) <= MAX_PACKAGES
    assert not {"pytest", "hypothesis", "schemathesis"} & {found["name"] for found in packages}
    assert str(tmp_path) not in (project / "uv.lock").read_text()
    assert list(project.glob(".venv/lib/*/site-packages/apivow-*/licenses/licenses/openapi-*"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return install("wheel", tmp_path_factory.mktemp("machine"))


@pytest.fixture
def shop(programs, tmp_path):
    run(programs / "apivow", "init", "shop", cwd=tmp_path)
    return tmp_path / "shop"


def test_a_plain_install_runs_every_command_but_fuzz(programs, shop):
    apivow = programs / "apivow"
    commit_all(shop)

    assert run(programs / "python", "-c", TOP_LEVEL, cwd=shop).split() == ["apivow"]
    assert "fuzz" in run(apivow, "--help", cwd=shop)
    for arguments in ("generate --check", "routes", "diff spec spec", "check --against HEAD"):
        run(apivow, *arguments.split(), cwd=shop)
    for command in ("serve", "dev"):
        with serving(shop, command, program=[apivow]) as client:
            assert client.get("/api/v1/notes").json() == {"items": []}
    refused = attempt(apivow, "fuzz", cwd=shop)
    assert refused.returncode == 2
    assert re.fullmatch(r"error: This needs apivow\[test\].*\n", refused.stderr)


def test_the_drift_tests_name_the_extra_that_they_lack(programs, shop):
    run("uv", "pip", "install", "--python", programs / "python", "--target=.p", "pytest", cwd=shop)

    refused = attempt(programs / "python", "-m", "pytest", cwd=shop, PYTHONPATH=".p")

    assert refused.returncode == 2
    assert re.search(r"test_drift.py _+\nThis needs apivow\[test\].*\n=", refused.stdout)


def test_the_projects_readme_installs_it_with_pip(shop):
    command = re.search("# or: (pip install .*)", (shop / "README.md").read_text())[1]
    run(sys.executable, "-m", "venv", ".venv", cwd=shop)
    path = f"{shop}/.venv/bin{os.pathsep}{os.environ['PATH']}"

    run("bash", "-ec", f"{command} --no-compile", cwd=shop, PATH=path)

    assert " passed" in run(shop / ".venv/bin/pytest", cwd=shop)


def test_the_projects_readme_upgrades_apivow(programs, shop, tmp_path):
    run("uv", "sync", cwd=shop)
    clone = shutil.copytree(programs.parents[1] / "clone", tmp_path / "clone")
    (clone / "codegen/apivow/newer.py").write_text("print('Newer')")

    run("uv", "build", "--wheel", cwd=clone)
    shutil.copy(*clone.glob("dist/*.whl"), shop / "vendor")
    run("uv", "sync", "--upgrade-package", "apivow", cwd=shop)

    assert run("uv", "run", "python", "-m", "apivow.newer", cwd=shop / "spec") == "Newer\n"
