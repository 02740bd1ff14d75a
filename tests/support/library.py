"""The project in tests/projects/library, copied out and edited."""

import shutil

from tests.support.projects import REPOSITORY


def copy_of(name, project):
    shutil.copytree(REPOSITORY / "tests/projects" / name, project.root, dirs_exist_ok=True)
    return project


def edit(project, path, old, new):
    text = project.read(path)
    assert old in text, f"{path} has no {old!r}"
    (project.root / path).write_text(text.replace(old, new, 1), "utf-8")


def passes(run):
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout
