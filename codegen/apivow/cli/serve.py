import traceback
from copy import deepcopy
from pathlib import Path

import click
import uvicorn
from uvicorn.config import LOGGING_CONFIG

from apivow.contract.diagnostics import CannotRun

# An event stream never ends by itself, so a shutdown cannot wait for every response.
_SHUTDOWN_SECONDS = 5

host_option = click.option("--host", default="127.0.0.1", show_default=True)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@host_option
@port_option
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
def serve(host: str, port: int, workers: int) -> None:
    """Serve handlers.app."""
    if not (Path("handlers/app.py").is_file() and Path("generated/app.py").is_file()):
        raise CannotRun("There is nothing to serve here. In a project, run `apivow generate`.")
    logging = deepcopy(LOGGING_CONFIG)
    logging["root"] = {"handlers": ["default"], "level": "WARNING"}
    logging["loggers"] |= {name: {"level": "INFO"} for name in ("apivow", "handlers")}
    try:
        uvicorn.run(
            "handlers.app:app",
            app_dir=".",
            host=host,
            port=port,
            workers=workers,
            log_config=logging,
            # Its lines would show API keys that are sent in the query.
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
    except SystemExit as stop:
        raise SystemExit(2 if stop.code else 0) from None
    except Exception as error:
        traceback.print_exc()
        raise CannotRun(f"handlers.app could not start: {error}") from error
