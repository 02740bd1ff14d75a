from contextlib import suppress
from importlib import import_module
from pathlib import Path

from uvicorn import Config, Server
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from apivow.common.generated_format import IncompatibleFormat, require_format
from apivow.common.memory import gc_paused
from apivow.contract.diagnostics import CannotRun
from apivow.server.worker import WorkerConfig


def serve(
    host: str,
    port: int,
    mock: bool,
    workers: int,
    access_log: bool,
    log_format: str,
    root_path: str,
) -> None:
    if not (Path("handlers/app.py").is_file() and Path("generated/app.py").is_file()):
        raise CannotRun("There is nothing to serve here. In a project, run `apivow generate`.")
    if mock:
        _require_fresh_code()
    config = WorkerConfig(
        host=host,
        port=port,
        mock=mock,
        workers=workers,
        access_log=access_log,
        log_format=log_format,
        root_path=root_path,
    )
    try:
        # Code from before formats were numbered has no check of its own.
        with gc_paused():
            require_format(getattr(import_module("generated"), "FORMAT", None))
    except IncompatibleFormat as error:
        raise CannotRun(str(error)) from None
    if not _run(config):
        raise CannotRun("The server could not start; the lines above say why.")


def _require_fresh_code() -> None:
    """The mock answers from spec/, while requests are validated by generated/."""
    from apivow.cli.generate import is_stale

    if is_stale(Path()):
        raise CannotRun("generated/ does not match spec/. Run `apivow generate`.")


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
