"""What people read on standard error: diagnostics and progress."""

import re
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from apivow.contract.diagnostics import BadSpec, Diagnostic

_WARNINGS_OF_A_KIND = 3
_PATIENCE_SECONDS = 2
_WRITERS = ("init", "generate", "dev", "new-major")


def printable(text: str) -> str:
    """A spec's text must not drive the terminal, nor a no-break space pass for a space."""
    return re.sub(
        r"[\x00-\x08\x0a-\x1f\x7f-\xa0\ud800-\udfff\ufffe\uffff]",
        lambda found: ascii(found[0])[1:-1],
        text,
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_diagnostics(diagnostics: Iterable[Diagnostic], *, every_warning: bool = False) -> None:
    """Every error, last so that it is seen, and the first few warnings of each kind."""
    seen: Counter[str] = Counter()
    for found in sorted(diagnostics, key=lambda found: found.is_error):
        seen[found.rule] += not found.is_error
        if found.is_error or every_warning or seen[found.rule] <= _WARNINGS_OF_A_KIND:
            _show(found)
    hidden = sum(max(count - _WARNINGS_OF_A_KIND, 0) for count in seen.values())
    if hidden and not every_warning:
        more = counted(hidden, "more warning")
        click.echo(f"{more} of these kinds; `apivow generate --warnings` lists them.", err=True)


def show_failure(error: Exception, command: str | None) -> None:
    if isinstance(error, BadSpec):
        show_diagnostics(error.diagnostics)
        errors = counted(sum(found.is_error for found in error.diagnostics), "error")
        if command in _WRITERS:
            click.echo(f"{errors} in the spec. Nothing was written.", err=True)
        else:
            click.echo(f"`apivow {command}` could not run, because of {errors}.", err=True)
    else:
        click.echo(f"{click.style('error', fg='red', bold=True)}: {error}", err=True)


def _show(found: Diagnostic) -> None:
    severity, colour = ("error", "red") if found.is_error else ("warning", "yellow")
    label = click.style(severity, fg=colour, bold=True)
    click.echo(f"{found.position}: {label}: {printable(found.message)}", err=True)
    if found.excerpt:
        click.echo(f"  {found.position.line:>5} | {printable(found.excerpt)}", err=True)
    click.echo(f"    fix: {printable(found.fix)}\n", err=True)


@contextmanager
def progress(step: str) -> Iterator[None]:
    """Silent for a quick step; otherwise a line every few seconds."""
    started = time.monotonic()
    done = threading.Event()

    def report() -> None:
        while not done.wait(_PATIENCE_SECONDS):
            click.echo(f"{step}... {time.monotonic() - started:.0f} s", err=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        done.set()
