import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from apivow.cli.generate import write
from apivow.cli.lint import summary_of
from apivow.cli.output import counted, printable, progress
from apivow.common.memory import gc_paused
from apivow.compat.lint.checks import lint_majors
from apivow.project.adoption import OVERLAY, Adoption, adopt
from apivow.project.creation import creating


def init(folder: Path, document: Path | None, root: Path | None) -> None:
    with progress("Reading the document"), gc_paused():
        adoption = adopt(document, root) if document else None
    with creating(folder, adoption) as kept:
        for path in kept:
            advice = " Make it depend on the wheel in vendor/." if path == "pyproject.toml" else ""
            click.echo(f"{path} exists, and is left as it is.{advice}")
        write(folder)
        account = list(_account_of(adoption)) if adoption else []
    click.echo("\n".join([*account, f"Ready. In {folder}, run `apivow dev`."]))


def _account_of(adoption: Adoption) -> Iterator[str]:
    if adoption.action_count:
        yield f"{OVERLAY}: {counted(adoption.action_count, 'action')} for you to read."
    yield "\nWhat the service does that the document does not say:"
    for topic in dict.fromkeys(found.topic for found in adoption.announcements):
        yield f"  {topic}"
        for text in (found.text for found in adoption.announcements if found.topic == topic):
            yield from textwrap.wrap(
                printable(text),
                width=100,
                initial_indent="    - ",
                subsequent_indent="      ",
                break_long_words=False,
                break_on_hyphens=False,
            )
    yield ""
    with progress("Linting"), gc_paused():
        findings = lint_majors([adoption.major])
    yield from summary_of(findings)
