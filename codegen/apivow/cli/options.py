"""The options that several commands share, and the checks of their values."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

import click

FORMATS = ("text", "json", "markdown", "github", "sarif", "junit", "gitlab")
FAILING_SEVERITIES = ("error", "warning", "info")
LOG_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
mock_option = click.option(
    "--mock", is_flag=True, help="Answer operations that have no handler with data from the spec."
)


def checked_root_path(_context: click.Context, _option: click.Parameter, path: str) -> str:
    if not re.fullmatch(r"(/[\w.~@:+-]+)*/?", path, re.ASCII):
        raise click.BadParameter("Give a path such as /shop, with nothing that needs escaping.")
    return path.rstrip("/")


_TODAY = click.option(
    "--today",
    type=click.DateTime(["%Y-%m-%d"]),
    callback=lambda _context, _option, given: (given or datetime.now(UTC)).date(),
    help="Judge dates as on this day. Default: today, in UTC.",
)
_OPTIONS = (
    click.option("--format", "format_", type=click.Choice(FORMATS), default="text"),
    click.option(
        "--severity",
        metavar="NAME=LEVEL",
        multiple=True,
        help="Make a rule, a category or `undecided` an error, a warning or info.",
    ),
    click.option("--ignore", metavar="NAME", multiple=True, help="Ignore a rule or a category."),
    click.option(
        "--ignore-path", metavar="GLOB", multiple=True, help="Ignore paths such as `/admin/*`."
    ),
    click.option(
        "--fail-on",
        type=click.Choice(FAILING_SEVERITIES),
        help="The least severity that fails. Default: error.",
    ),
)


def gate_options(command: Callable[..., None]) -> Callable[..., None]:
    return _TODAY(report_options(command))


def report_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
