import sys
import traceback
from contextlib import suppress
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

import click
from uvicorn import Config, Server
from uvicorn.config import LOGGING_CONFIG, STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from apivow.cli.memory import gc_paused
from apivow.common.generated_format import IncompatibleFormat, require_format
from apivow.contract.diagnostics import CannotRun

# An event stream never ends by itself, so a shutdown cannot wait for every response.
_SHUTDOWN_SECONDS = 5
# A worker that is importing a large API on a busy machine is not hung.
_WORKER_SILENCE_SECONDS = 60

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@host_option
@port_option
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--access-log/--no-access-log", default=True, help="Log a line for each request.")
def serve(host: str, port: int, workers: int, access_log: bool) -> None:
    """Serve handlers.app."""
    if not (Path("handlers/app.py").is_file() and Path("generated/app.py").is_file()):
        raise CannotRun("There is nothing to serve here. In a project, run `apivow generate`.")
    sys.path.insert(0, str(Path.cwd()))  # Workers inherit it.
    try:
        # Code from before formats were numbered has no check of its own.
        with gc_paused():
            require_format(getattr(import_module("generated"), "FORMAT", None))
    except IncompatibleFormat as error:
        raise CannotRun(str(error)) from None
    config = _Config(
        f"{__name__}:load_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        log_config=_logging(access_log),
        # Its lines would show API keys that are sent in the query.
        access_log=False,
        server_header=False,
        # One read of compressed frames could swell a thousandfold before any is handled.
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
    )
    if not _run(config):
        raise CannotRun("The server could not start; the lines above say why.")


class _Config(Config):
    def load(self) -> None:
        """An oversized frame is refused by its header, before it is buffered."""
        super().load()
        sockets = (major.socket for major in import_module("generated.app").SERVICE.majors)
        limits = (socket.max_frame_bytes for socket in sockets if socket)
        self.ws_max_size = max(limits, default=self.ws_max_size)


def load_app() -> Any:
    try:
        with gc_paused():
            return import_module("handlers.app").app
    except Exception as error:
        traceback.print_exc()
        # With any other status, a worker would be started again and again.
        raise SystemExit(STARTUP_FAILURE) from error


def _run(config: Config) -> bool:
    """Whether it started."""
    with suppress(SystemExit):
        if config.workers == 1:
            server = Server(config)
            with suppress(KeyboardInterrupt):
                server.run()
            return server.started
        supervisor = Multiprocess(config, sockets=[config.bind_socket()])
        supervisor.run()
        return all(worker.exitcode != STARTUP_FAILURE for worker in supervisor.processes)
    return False


def _logging(access_log: bool) -> dict[str, Any]:
    logging = deepcopy(LOGGING_CONFIG)
    logging["root"] = {"handlers": ["default"], "level": "WARNING"}
    logging["loggers"] |= {name: {"level": "INFO"} for name in ("apivow", "handlers")}
    logging["loggers"]["apivow.access"] = {"level": "INFO" if access_log else "WARNING"}
    # It would log each malformed form, which the client is told of anyway.
    logging["loggers"]["python_multipart"] = {"level": "CRITICAL"}
    return logging
