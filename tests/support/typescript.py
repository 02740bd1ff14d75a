"""The TypeScript compiler, from npm."""

import shutil
import subprocess

import pytest
from filelock import FileLock

from tests.support.projects import REPOSITORY

VERSION = "7.1.2"


def find_tsc():
    """Installs it on first use. Skips the test on a machine without Node."""
    if not (shutil.which("node") and (npm := shutil.which("npm"))):
        pytest.skip("The TypeScript tests need Node 20 or later, with npm.")
    folder = REPOSITORY / ".nox" / f"typescript-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    tsc = folder / "node_modules/.bin/tsc"
    with FileLock(folder / "lock"):
        if not tsc.exists():
            command = [npm, "install", "--no-audit", "--prefix", folder, f"typescript@{VERSION}"]
            subprocess.run(command, check=True)
    return tsc


def compile_typescript(folder, *options):
    command = [find_tsc(), "-p", folder, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr)[:4000]
