import os
from datetime import date
from pathlib import Path

import click

from apivow.cli.gate import (
    compare_projects,
    conclude,
    errors_under,
    format_option,
    today_option,
    under,
)
from apivow.cli.output import progress
from apivow.common.memory import gc_paused
from apivow.compat import compare_documents
from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Major
from apivow.contract.settings import Settings
from apivow.load import NoSpec, Project, load_document, load_project
from apivow.load.files import Folder, reach_of

_EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("old", type=_EXISTING)
@click.argument("new", type=_EXISTING)
@format_option
@today_option
def diff(old: Path, new: Path, format_: str, today: date) -> None:
    """Compare two OpenAPI files, or two spec or project folders."""
    if old.is_dir() != new.is_dir():
        raise click.UsageError("Give two files, or two folders.")
    with progress("Comparing"), gc_paused():
        if old.is_dir():
            before, after = _project(old), _project(new)
            with errors_under(_shown_root(new)):
                findings = compare_projects(before, after, today)
        else:
            limit = Settings().max_body_bytes
            findings = compare_documents(_document(old), _document(new), today, limit)
    conclude(under(_shown_root(new), findings), format_)


def _root(path: Path) -> Path:
    path = path.resolve()
    if path.is_dir():
        return path if (path / "spec").is_dir() else path.parent
    return reach_of(path)


def _shown_root(path: Path) -> str:
    """Spelled from the path that was given."""
    return (path / os.path.relpath(_root(path), path.resolve())).as_posix()


def _project(folder: Path) -> Project:
    root = _root(folder)
    spec = "spec" if root == folder.resolve() else folder.resolve().name
    try:
        with errors_under(_shown_root(folder)):
            return load_project(Folder(root), spec, to_compare=True)
    except NoSpec:
        raise CannotRun(f"{folder} holds neither v1/openapi.yaml nor a spec/ with one.") from None


def _document(file: Path) -> Major:
    root = _root(file)
    with errors_under(_shown_root(file)):
        path = file.resolve().relative_to(root).as_posix()
        return load_document(Folder(root), path, to_compare=True).major
