"""What `diff` and `check` share."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import NoReturn, TypeVar

import click

from apivow.cli.reports import FORMATS
from apivow.compat import Finding, compare_contracts, rules
from apivow.contract.diagnostics import BadSpec, Diagnostic
from apivow.load import Project

_Positioned = TypeVar("_Positioned", Finding, Diagnostic)

format_option = click.option(
    "--format", "format_", type=click.Choice(list(FORMATS)), default="text"
)
today_option = click.option(
    "--today",
    type=click.DateTime(["%Y-%m-%d"]),
    callback=lambda _context, _option, given: (given or datetime.now(UTC)).date(),
    help="Judge dates as on this day. Default: today, in UTC.",
)


def compare_projects(old: Project | None, new: Project, today: date) -> list[Finding]:
    """The use of an unregistered name is an error, unless it was removed: that is a finding."""
    if flaws := [flaw.error for flaw in new.contract.flaws if flaw.is_in_own_file or not old]:
        raise BadSpec(flaws)
    findings = []
    if old:
        settings = (old.settings, new.settings)
        findings = compare_contracts(old.contract, new.contract, today, settings)
    errors = [warning for warning in new.warnings if warning.rule == "unregistered"]
    if errors and not any(finding.rule is rules.ENTRY_REMOVED for finding in findings):
        raise BadSpec(errors)
    return findings


def under(folder: str, found: Sequence[_Positioned]) -> list[_Positioned]:
    """With positions that start from a folder."""
    files = (posixpath.normpath(posixpath.join(folder, item.position.file)) for item in found)
    return [
        replace(item, position=replace(item.position, file=file))
        for item, file in zip(found, files, strict=True)
    ]


@contextmanager
def errors_under(folder: str) -> Iterator[None]:
    try:
        yield
    except BadSpec as bad:
        raise BadSpec(under(folder, bad.diagnostics)) from None


def conclude(findings: Sequence[Finding], format_: str, note: str = "") -> NoReturn:
    click.echo("\n".join(FORMATS[format_](findings, note)))
    click.get_current_context().exit(1 if any(finding.fails for finding in findings) else 0)
