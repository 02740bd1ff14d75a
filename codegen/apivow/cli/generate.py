from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from apivow.cli.output import counted, progress, show_diagnostics
from apivow.common.memory import gc_paused, young_collections_only
from apivow.contract.memo import Memo
from apivow.load import Project, load_project
from apivow.load.files import Folder
from apivow.project.cache import WatchedFolder, last_memo, valid_entry, write_entry
from apivow.project.field_numbers import record_numbers
from apivow.project.missing_converters import WantedDefinition, missing_converters
from apivow.project.missing_methods import MissingMethods, missing_methods

if TYPE_CHECKING:
    from apivow.project.generation import Generation

_SIGNATURES_SHOWN = 3


def generate(check: bool, warnings: bool) -> None:
    if not check:
        with gc_paused():
            write(Path(), every_warning=warnings)
    elif drift := _drift(Path(), every_warning=warnings):
        for path, how in drift.items():
            click.echo(f"generated/{path}: {how}")
        click.echo("generated/ does not match spec/. Run `apivow generate`.")
        raise SystemExit(1)
    else:
        click.echo("generated/ matches spec/.")


@young_collections_only()
def write(root: Path, *, every_warning: bool = False) -> None:
    if entry := valid_entry(root):
        show_diagnostics(entry.warnings, every_warning=every_warning)
        click.echo("generated/: 0 files updated.")
        _show_what_handlers_lack(root, entry.stubs, entry.converters)
        return
    project = _load(source := WatchedFolder(root))
    if grown := record_numbers(root, project.contract):
        click.echo(f"{', '.join(grown)}: new field numbers recorded.")
        project = _load(source := WatchedFolder(root))
    memo = last_memo(root)
    generation = _generation(root, project, memo, every_warning=every_warning)
    mended = generation.tree.write()
    click.echo(f"generated/: {counted(len(mended), 'file')} updated.")
    stubs = generation.write_stubs()
    write_entry(root, source, memo, generation, project.warnings)
    if "handlers/app.py" in stubs:
        click.echo(f"handlers/: {counted(len(stubs), 'file')} written, for you to edit.")
    elif modules := [path for path in stubs if not path.endswith("__init__.py")]:
        for path in modules:
            click.echo(f"{path}: a new stub.")
        for line in generation.stubs.advice(modules):
            click.echo(line)
    older = {path: text for path, text in generation.stubs.files.items() if path not in stubs}
    _show_what_handlers_lack(root, older, generation.converters)


def _show_what_handlers_lack(
    root: Path, stubs: dict[str, str], converters: list[WantedDefinition]
) -> None:
    for converter in missing_converters(root, converters):
        click.echo(f"{converter.file}: add `{converter.signature}`. {converter.description}")
    for missing in missing_methods(root, stubs):
        _show_missing(missing)


def _show_missing(missing: MissingMethods) -> None:
    for signature in list(missing.signatures.values())[:_SIGNATURES_SHOWN]:
        click.echo(f"{missing.file}: add `{signature}` to {missing.owner}.")
    if others := list(missing.signatures)[_SIGNATURES_SHOWN:]:
        click.echo(f"{missing.file}: {missing.owner} also lacks {', '.join(others)}.")


def is_stale(root: Path) -> bool:
    return not valid_entry(root) and bool(_drift(root, every_warning=False))


@young_collections_only()
def _drift(root: Path, *, every_warning: bool) -> dict[str, str]:
    return _generation(root, _load(Folder(root)), Memo(), every_warning=every_warning).tree.drift()


def _load(source: Folder) -> Project:
    with progress("Reading the spec"):
        return load_project(source)


def _generation(root: Path, project: Project, memo: Memo, *, every_warning: bool) -> Generation:
    # Importing the emitters takes longer than finding that nothing has changed.
    from apivow.project.generation import Generation

    show_diagnostics(project.warnings, every_warning=every_warning)
    with progress("Generating"):
        return Generation(root, project, memo)
