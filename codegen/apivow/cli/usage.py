import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from apivow.cli.output import counted, printable, progress
from apivow.cli.reports.callers import NONE_SEEN, client_name, moment, reach_record
from apivow.cli.reports.wording import some_of
from apivow.compat.findings import Caller
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.usage.evidence import Deprecated, Evidence
from apivow.usage.logs import Log

_VERDICTS = {
    "used": ("still used", "red"),
    "unknown": ("the logs cannot show whether it is used", "yellow"),
    "unused": (NONE_SEEN, "green"),
}


def usage(logs: tuple[str, ...], format_: str) -> None:
    with progress("Reading"):
        contract = load_project(Folder(Path())).contract
        evidence = Evidence(Log(logs), contract)
    deprecations = [*evidence.deprecations()]
    if format_ == "json":
        records = [*map(_record, deprecations)]
        click.echo(json.dumps({"deprecations": records, "summary": coverage(evidence)}, indent=2))
        return
    for deprecated in deprecations:
        click.echo("\n".join(_lines(deprecated)) + "\n")
    click.echo("Nothing is deprecated. " * (not deprecations) + printable(coverage(evidence)))


def coverage(evidence: Evidence) -> str:
    """A log is evidence only of the time that it covers."""
    log = evidence.log
    span = f"from {moment(log.first)} to {moment(log.total.last)}" if log.first else "with no times"
    sentences = [f"The logs hold {counted(log.total.calls, 'call')}, {span}."]
    if log.empty_files:
        sentences.append(f"There is no access line in {some_of(log.empty_files)}.")
    if unknown := [" ".join(pair) for pair in evidence.unknown]:
        sentences.append(f"They name operations that the spec lacks: {some_of(unknown)}.")
    return " ".join(sentences)


def _record(deprecated: Deprecated) -> dict[str, Any]:
    sunset = deprecated.notice and deprecated.notice.sunset
    subject = {"kind": deprecated.kind, "major": deprecated.major, "name": deprecated.name}
    return {**subject, "sunset": sunset and str(sunset), **reach_record(deprecated.reach)}


def _lines(deprecated: Deprecated) -> Iterator[str]:
    reach, notice = deprecated.reach, deprecated.notice
    words, colour = _VERDICTS[reach.verdict]
    major = "" if deprecated.kind == "major" else f"{deprecated.major} "
    sunset = f" (sunset {notice.sunset})" if notice and notice.sunset else ""
    subject = printable(f"{major}{deprecated.kind} {deprecated.name}{sunset}")
    yield f"{subject}: {click.style(words, fg=colour, bold=True)}"
    yield from _table(reach.callers)
    if reach.unclear:
        yield "  These calls do not show whether they used it:"
        yield from _table(reach.unclear)
    if reach.doubt:
        yield f"  Calls may be missing, since {reach.doubt}."


def _table(callers: Sequence[Caller]) -> Iterator[str]:
    names = [printable(client_name(caller)) for caller in callers]
    width = min(max(map(len, names), default=0), 40)
    for name, caller in zip(names, callers, strict=True):
        calls, agent = counted(caller.calls, "call"), printable(caller.agent or "")
        yield f"    {name:{width}}  {calls:>13}  last at {moment(caller.last)}  {agent}".rstrip()
