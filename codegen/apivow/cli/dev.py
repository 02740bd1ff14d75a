import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
from watchfiles import Change, DefaultFilter, watch

from apivow.cli.generate import write
from apivow.cli.output import show_failure
from apivow.cli.serve import host_option, port_option
from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.load.sources import SUFFIXES

_TICK_MS = 200


@click.command()
@host_option
@port_option
def dev(host: str, port: int) -> None:
    """Generate, serve, and do both again on every change."""
    command = [sys.executable, "-m", "apivow", "serve", "--host", host, "--port", str(port)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = None
    try:
        with suppress(KeyboardInterrupt):
            for _ in _start_and_changes():
                try:
                    write(Path())
                except CannotRun as error:
                    if server is None and not isinstance(error, BadSpec):
                        raise
                    show_failure(error)
                    click.echo("Waiting for a change.", err=True)
                else:
                    _stop(server)
                    server = subprocess.Popen(command)
    finally:
        _stop(server)


def _start_and_changes() -> Iterator[None]:
    # The watcher's first tick is the start, so that an edit made meanwhile is not missed.
    ticks = watch(".", watch_filter=_is_source, rust_timeout=_TICK_MS, yield_on_timeout=True)
    for count, changes in enumerate(ticks):
        if changes or not count:
            yield


def _is_source(change: Change, path: str) -> bool:
    file = Path(path)
    is_generated = file.is_relative_to(Path("generated").absolute())
    is_hidden = any(part.startswith(".") for part in file.parts[len(Path.cwd().parts) :])
    is_read = file.suffix.lower() in (".py", ".toml", *SUFFIXES)
    return is_read and not is_generated and not is_hidden and DefaultFilter()(change, path)


def _stop(server: subprocess.Popen[bytes] | None) -> None:
    if server:
        server.terminate()
        server.wait()
