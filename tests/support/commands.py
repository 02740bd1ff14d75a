"""Other programs, run as a user would, outside this repository's environment."""

import os
import subprocess

_OURS = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTHONPATH")


def attempt(*command, cwd, **variables):
    env = {name: value for name, value in os.environ.items() if name not in _OURS}
    env |= variables
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def passes(done):
    """The output of a finished process, which must have succeeded."""
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(*command, cwd, **variables):
    return passes(attempt(*command, cwd=cwd, **variables))


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    command = ("git", *identity, "-c", "commit.gpgsign=false", *map(str, arguments))
    return run(*command, cwd=folder).strip()


def commit_all(folder):
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Commit everything")
