from pathlib import Path

import click

from apivow.cli.generate import write
from apivow.cli.lint import summary_of
from apivow.cli.output import progress
from apivow.common.memory import gc_paused
from apivow.compat.lint.checks import lint_majors
from apivow.project.adoption import adopt
from apivow.project.creation import creating


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--from",
    "document",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Adopt this OpenAPI document, and the files that it refers to.",
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="How far its references may reach. Default: its git repository, or else its folder.",
)
def init(folder: Path, document: Path | None, root: Path | None) -> None:
    """Start a project in DIR."""
    with progress("Reading the document"):
        adoption = adopt(document, root) if document else None
    with creating(folder, adoption) as kept:
        for path in kept:
            advice = " Make it depend on the wheel in vendor/." if path == "pyproject.toml" else ""
            click.echo(f"{path} exists, and is left as it is.{advice}")
        write(folder)
    if adoption:
        with progress("Linting"), gc_paused():
            findings = lint_majors([adoption.major])
        click.echo("\n".join(summary_of(findings)))
    click.echo(f"Ready. In {folder}, run `apivow dev`.")
