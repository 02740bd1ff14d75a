from pathlib import Path

import click

from apivow.cli.generate import write
from apivow.cli.output import progress
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.project.new_major import start_major


def new_major(prefix: str | None) -> None:
    with progress("Copying the spec"):
        major = start_major(Path(), load_project(Folder(Path())).contract, prefix)
    write(Path())
    click.echo(f"{major.name} is a draft, served at {major.prefix}. Edit it in spec/{major.name}/.")
