"""The last release, from this repository's history, in an environment of its own."""

from tests.support.commands import run
from tests.support.projects import REPOSITORY

COMMIT = "02ca294"


class Release:
    def __init__(self, root):
        self.root = root
        self.python = root / ".venv/bin/python"
        run("git", "archive", f"--output={root}/release.tar", COMMIT, cwd=REPOSITORY)
        run("tar", "-xf", "release.tar", cwd=root)
        run("uv", "sync", "--no-dev", "--group=companion", "--no-compile-bytecode", cwd=root)

    def apivow(self, *arguments, cwd):
        return run(self.python, "-m", "apivow", *arguments, cwd=cwd)
