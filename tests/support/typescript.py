"""The TypeScript compiler, from npm."""

import shutil
import subprocess

import pytest
from filelock import FileLock

from tests.support.commands import run
from tests.support.projects import REPOSITORY

VERSION = "7.1.2"


def find_tsc():
    return find_npm_program("tsc", "typescript", VERSION)


def find_npm_program(name, package, version):
    """Installs it on first use. Skips the test on a machine without Node."""
    if not (shutil.which("node") and (npm := shutil.which("npm"))):
        pytest.skip("This test needs Node 20 or later, with npm.")
    folder = REPOSITORY / ".nox" / f"{package}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "node_modules/.bin" / name
    with FileLock(folder / "lock"):
        if not program.exists():
            command = [npm, "install", "--no-audit", "--prefix", folder, f"{package}@{version}"]
            subprocess.run(command, check=True)
    return program


def compile_typescript(folder, *options):
    run(find_tsc(), "-p", folder, *options, cwd=None)
