import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from socket import socket

import click
from uvicorn.supervisors.multiprocess import Process
from watchfiles import Change, DefaultFilter, watch

from apivow.cli.generate import write
from apivow.cli.output import show_failure
from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.load.files import Folder
from apivow.load.settings import addition_folders
from apivow.load.sources import SUFFIXES
from apivow.runtime.development import URL_VARIABLE
from apivow.server.worker import DevConfig

_TICK_MS = 200


def dev(host: str, port: int, mock: bool) -> None:
    config = DevConfig(host=host, port=port, mock=mock)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    listener = server = None
    try:
        with suppress(KeyboardInterrupt):
            for _ in _start_and_changes():
                try:
                    write(Path())
                except CannotRun as error:
                    if server is None and not isinstance(error, BadSpec):
                        raise
                    show_failure(error, "dev")
                    click.echo("Waiting for a change.", err=True)
                else:
                    listener = listener or _listener(config)
                    if started := _start(config, listener):
                        server, previous = started, server
                        _stop(previous)
                    else:
                        click.echo("The new code did not start. Waiting for a change.", err=True)
    finally:
        _stop(server)


def _start_and_changes() -> Iterator[None]:
    additions = _addition_folders()
    is_source = partial(_is_source, additions)
    # The watcher's first tick is the start, so that an edit made meanwhile is not missed.
    ticks = watch(".", watch_filter=is_source, rust_timeout=_TICK_MS, yield_on_timeout=True)
    for count, changes in enumerate(ticks):
        if changes or not count:
            additions[:] = _addition_folders()
            yield


def _addition_folders() -> list[Path]:
    return [Path(folder).absolute() for folder in addition_folders(Folder(Path()))]


def _is_source(additions: list[Path], change: Change, path: str) -> bool:
    file = Path(path)
    is_generated = file.is_relative_to(Path("generated").absolute())
    is_hidden = any(part.startswith(".") for part in file.parts[len(Path.cwd().parts) :])
    is_read = file.suffix.lower() in (".py", ".toml", *SUFFIXES) or any(
        map(file.is_relative_to, additions)
    )
    return is_read and not is_generated and not is_hidden and DefaultFilter()(change, path)


def _listener(config: DevConfig) -> socket:
    """Each server gets the same socket, so that the old one serves until the new one does."""
    try:
        listener = config.bind_socket()
    except SystemExit:
        raise CannotRun("The server could not start; the lines above say why.") from None
    host = f"[{config.host}]" if ":" in config.host else config.host
    os.environ[URL_VARIABLE] = f"http://{host}:{listener.getsockname()[1]}"
    return listener


def _start(config: DevConfig, listener: socket) -> Process | None:
    server, is_ready = Process(config, [listener]), False
    server.start()
    try:
        is_ready = server.wait_until_ready(config.timeout_worker_healthcheck)
    finally:
        if not is_ready:
            server.kill()
            server.process.join()
    return server if is_ready else None


def _stop(server: Process | None) -> None:
    if server:
        server.terminate()
        server.process.join()
