from pathlib import Path

import click

from apivow.cli.generate import write
from apivow.cli.output import progress
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.project.new_major import start_major


@click.command("new-major")
@click.option("--prefix", help="Default: the latest major's, with the next number.")
def new_major(prefix: str | None) -> None:
    """Start the next major, as a draft copy of the latest."""
    with progress("Copying the spec"):
        major = start_major(Path(), load_project(Folder(Path())).contract, prefix)
    write(Path())
    click.echo(f"{major.name} is a draft, served at {major.prefix}. Edit it in spec/{major.name}/.")
