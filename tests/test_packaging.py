"""apivow as a stranger installs it."""

import subprocess
import tomllib

import pytest

from tests.support.projects import REPOSITORY
from tests.support.servers import serving

pytestmark = pytest.mark.packaging

TOP_LEVEL = """
from importlib.metadata import files
tops = {file.parts[0] for file in files("apivow")}
print(*(top for top in tops if top != ".." and not top.endswith(".dist-info")))
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_starts_generates_and_serves(tmp_path, source):
    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        run("uv", "build", "--out-dir", tmp_path, cwd=REPOSITORY)
        [requirement] = tmp_path.glob("*.whl")
    python, apivow = tmp_path / "env/bin/python", tmp_path / "env/bin/apivow"
    run("uv", "venv", "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, requirement, cwd=tmp_path)

    run(apivow, "init", "shop", cwd=tmp_path)
    run(apivow, "generate", cwd=tmp_path / "shop")

    assert run(python, "-c", TOP_LEVEL, cwd=tmp_path).split() == ["apivow"]
    settings = tomllib.loads((tmp_path / "shop/pyproject.toml").read_text())
    assert "file://" in settings["project"]["dependencies"][0]
    with serving(tmp_path / "shop", program=[apivow]) as client:
        assert client.get("/api/v1/notes").json() == []
