from pathlib import Path, PurePosixPath

import click

from apivow.cli.output import counted, progress, show_diagnostics
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.project.field_numbers import record_numbers
from apivow.project.generation import Generation


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if generated/ is out of date.")
@click.option("--warnings", is_flag=True, help="List every warning, not just a few of each kind.")
def generate(check: bool, warnings: bool) -> None:
    """Write generated/, and a stub in handlers/ for each new tag."""
    if not check:
        write(Path(), every_warning=warnings)
    elif drift := _prepare(Path(), every_warning=warnings).tree.drift():
        for path, how in drift.items():
            click.echo(f"generated/{path}: {how}")
        click.echo("generated/ does not match spec/. Run `apivow generate`.")
        raise SystemExit(1)
    else:
        click.echo("generated/ matches spec/.")


def write(root: Path, *, every_warning: bool = False) -> None:
    generation = _prepare(root, every_warning=every_warning, may_record=True)
    mended = generation.tree.write()
    click.echo(f"generated/: {counted(len(mended), 'file')} updated.")
    stubs = generation.write_stubs()
    if "handlers/app.py" in stubs:
        click.echo(f"handlers/: {counted(len(stubs), 'file')} to fill in.")
        return
    for path in (path for path in stubs if not path.endswith("__init__.py")):
        click.echo(f"{path}: a new stub. Pass it as `{_wiring(path)}` in handlers/app.py.")


def _wiring(stub: str) -> str:
    match PurePosixPath(stub).with_suffix("").parts:
        case (_, "surfaces", surface, tag):
            return f"{surface}=Handlers({tag}=...)"
        case (_, "adapters", major, method):
            return f"{major}=Adapters({method}={method}.adapt)"
        case parts:
            return f"{parts[-1]}="


def _prepare(root: Path, *, every_warning: bool, may_record: bool = False) -> Generation:
    with progress("Reading the spec"):
        project = load_project(Folder(root))
    if may_record and (grown := record_numbers(root, project.contract)):
        click.echo(f"{', '.join(grown)}: new field numbers recorded.")
        project = load_project(Folder(root))
    show_diagnostics(project.warnings, every_warning=every_warning)
    with progress("Generating"):
        return Generation(root, project)
