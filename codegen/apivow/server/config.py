"""How uvicorn is set up to serve an app."""

import asyncio
import logging
from functools import partial
from typing import Any

from uvicorn import Config
from uvicorn.lifespan.on import LifespanOn

from apivow.common.settings import Settings
from apivow.runtime.app import unwrapped
from apivow.runtime.errors import ApiError
from apivow.server.connection import Connection
from apivow.server.pool import Pool
from apivow.server.websocket import MessageBudget, WebSocketConnection

_CLEAN_UP_SECONDS = 2


class _Lifespan(LifespanOn):
    async def shutdown(self) -> None:
        """uvicorn cancels the requests that are left, and would exit in their `finally` blocks."""
        if cancelled := [task for task in asyncio.all_tasks() if task.cancelling()]:
            self.logger.addFilter(_is_no_cancellation)  # It has said how many there are.
            await asyncio.wait(cancelled, timeout=_CLEAN_UP_SECONDS)
            self.logger.removeFilter(_is_no_cancellation)
        await super().shutdown()


class ServerConfig(Config):
    def __init__(self, app: Any, **options: Any) -> None:
        super().__init__(
            app,
            # Its lines would show API keys that are sent in the query.
            access_log=False,
            server_header=False,
            ws=WebSocketConnection,
            # One read of compressed frames could swell a thousandfold before any is handled.
            ws_per_message_deflate=False,
            **options,
        )

    def usual_settings(self) -> Settings:
        """For an app whose own cannot be found."""
        return Settings()

    def load(self) -> None:
        super().load()
        logging.getLogger("uvicorn.error").addFilter(_shorten_lapsed_streams)
        logging.getLogger("uvicorn.error").addFilter(_is_no_handshake)
        if self.lifespan_class is LifespanOn:
            self.lifespan_class = _Lifespan
        app = unwrapped(self.loaded_app)
        settings = app.settings if app else self.usual_settings()
        self.http_protocol_class = partial(Connection, Pool(settings))  # type: ignore[assignment]
        budget = MessageBudget(settings.max_body_bytes_in_flight)
        self.ws_protocol_class = partial(WebSocketConnection, budget)  # type: ignore[assignment]
        self.timeout_graceful_shutdown = settings.shutdown_seconds  # type: ignore[assignment]


def _shorten_lapsed_streams(record: logging.LogRecord) -> bool:
    """A stream that outlives its credentials is cut by an exception, but nothing has failed."""
    error = record.exc_info and record.exc_info[1]
    if isinstance(error, ApiError) and error.status in (401, 403):
        notes = getattr(error, "__notes__", [])
        logging.getLogger("apivow").info("%s", " ".join([*notes, error.message]))
        return False
    return True


def _is_no_handshake(record: logging.LogRecord) -> bool:
    """uvicorn logs a socket's path and query here, even with its access log off."""
    return '"WebSocket %s"' not in str(record.msg)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
