"""Declares each command, which the module of its name runs. So `--help` imports none of them."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from apivow.cli.options import (
    LOG_FILE,
    checked_root_path,
    gate_options,
    host_option,
    mock_option,
    port_option,
    report_options,
)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
@click.version_option(package_name="apivow")
def main() -> None:
    """Generate and serve an API from its spec/ folder.

    Exit status: 0 fine, 1 findings, 2 could not run.
    """


def _run(options: dict[str, Any]) -> None:
    from apivow.cli.output import show_failure
    from apivow.contract.diagnostics import CannotRun

    context = click.get_current_context()
    name = str(context.command.name).replace("-", "_")
    try:
        getattr(import_module(f"apivow.cli.{name}"), name)(**options)
    except BrokenPipeError:
        raise
    except (CannotRun, OSError) as error:
        show_failure(error, context.command.name)
        context.exit(2)


@main.command()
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
def init(**options: Any) -> None:
    """Start a project in DIR."""
    _run(options)


@main.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if generated/ is out of date.")
@click.option("--warnings", is_flag=True, help="List every warning, not just a few of each kind.")
def generate(**options: Any) -> None:
    """Write generated/, and a stub in handlers/ for each new tag."""
    _run(options)


@main.command()
@host_option
@port_option
@mock_option
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--access-log/--no-access-log", default=True, help="Log a line for each request.")
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="With json, each line of the log is one object.",
)
@click.option(
    "--root-path",
    default="",
    callback=checked_root_path,
    help="The prefix that a proxy removes from each path.",
)
def serve(**options: Any) -> None:
    """Serve handlers.app."""
    _run(options)


@main.command()
@host_option
@port_option
@mock_option
def dev(**options: Any) -> None:
    """Generate, serve, and do both again on every change."""
    _run(options)


@main.command()
@click.option("--audience", required=True, help="The `aud` of its tokens: your API's name.")
@click.option("--port", type=click.IntRange(0, 65535), default=9000, show_default=True)
def issuer(**options: Any) -> None:
    """Run an OpenID Connect issuer for development."""
    _run(options)


@main.command()
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def routes(**options: Any) -> None:
    """List each method and full path as served."""
    _run(options)


@main.command()
@click.argument("target", default=".")
@click.option(
    "--config",
    "config_file",
    metavar="FILE",
    help="Default: the project's apivow.yaml; for a document, the one in this folder.",
)
@report_options
def lint(**options: Any) -> None:
    """Find overlapping unions, schemas that accept nothing and shadowed routes.

    TARGET is a project (by default, this folder) or an OpenAPI file: a path, a REF:PATH in git, or
    - for standard input.
    """
    _run(options)


@main.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--config",
    "config_file",
    metavar="FILE",
    help="A file or REF:PATH. Default: the old project's apivow.yaml; for two documents, the one "
    "in this folder, at OLD's ref if it has one.",
)
@gate_options
def diff(**options: Any) -> None:
    """Compare two OpenAPI files, or two spec or project folders.

    Each of OLD and NEW is a path, a REF:PATH in git, or - for standard input.
    """
    _run(options)


@main.command()
@click.option(
    "--against",
    metavar="REF",
    help="Default: the merge base with the default branch. On that branch, HEAD if spec/ has "
    "uncommitted edits, or else the parent commit.",
)
@click.option(
    "--usage",
    "logs",
    metavar="LOG",
    multiple=True,
    type=LOG_FILE,
    help="An access log, to name the clients whom each break would reach. Repeat it for more.",
)
@gate_options
def check(**options: Any) -> None:
    """Refuse a change to spec/ that breaks what a git ref promised."""
    _run(options)


@main.command()
@click.argument("old_ref")
def changelog(**options: Any) -> None:
    """Print, in Markdown for partners, what has changed in the API since a git ref."""
    _run(options)


@main.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=LOG_FILE)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def usage(**options: Any) -> None:
    """Show who still uses what is deprecated, from access logs. `-` is standard input."""
    _run(options)


@main.command("new-major")
@click.option("--prefix", help="Default: the latest major's, with the next number.")
def new_major(**options: Any) -> None:
    """Start the next major, as a draft copy of the latest."""
    _run(options)


@main.command()
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    default=15,
    show_default=True,
    help="Random cases for each operation, beside its boundary cases.",
)
@click.option("--seconds", type=click.IntRange(min=1), help="Go on this long at each prefix.")
@click.option("--major", "majors", multiple=True, help="Only this major or surface.")
@click.option("--prefix", "prefixes", multiple=True, help="Only this prefix or alias.")
@click.option("--operation", "operations", multiple=True, help="Only this operation or message.")
@click.option("--url", help="The origin of a running server, in place of the app in this process.")
def fuzz(**options: Any) -> None:
    """Fuzz every alias and socket of every major. It writes and deletes data."""
    _run(options)
