"""The formatters and the handler that `apivow serve` writes its log with."""

import asyncio
import json
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TextIO, TypeAlias

from typing_extensions import override

# A pipe keeps a write of this size whole, so workers that share one do not mix their lines.
_BATCH_CHARACTERS = 4096
_FRACTIONS = [f".{milliseconds:03}Z" for milliseconds in range(1000)]

Lines: TypeAlias = Callable[..., Iterable[str]]


def timestamp(seconds: float) -> str:
    return _whole_second(int(seconds)) + _FRACTIONS[int(seconds % 1 * 1000)]


@lru_cache(1)
def _whole_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


class PlainFormatter(logging.Formatter):
    """uvicorn's layout, without the copy of each record that it makes in order to colour it."""

    @override
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"{record.levelname + ':':9} {record.message}"


class JsonFormatter(logging.Formatter):
    """One object on one line. An access record gives its fields, and any other its message."""

    @override
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "access", None)
        if not isinstance(fields, dict):
            fields = {"time": timestamp(record.created), "message": record.getMessage()}
        entry = {"level": record.levelname, "logger": record.name, **fields}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class BatchingHandler(logging.StreamHandler[TextIO]):
    """Also takes lines with no record, and writes together those of one turn of the event loop."""

    def __init__(self, stream: TextIO | None = None) -> None:
        super().__init__(stream)
        self._pending = deque[tuple[Lines, tuple[Any, ...]]]()

    def write_soon(self, lines: Lines, arguments: tuple[Any, ...]) -> None:
        """Lines cost much less when they are made together than when each follows its request."""
        if not self._pending:
            asyncio.get_running_loop().call_soon(self.flush)
        self._pending.append((lines, arguments))

    @override
    def emit(self, record: logging.LogRecord) -> None:
        self._write_pending()
        super().emit(record)

    @override
    def flush(self) -> None:
        assert self.lock
        with self.lock:
            self._write_pending()
            super().flush()

    def _write_pending(self) -> None:
        batch = ""
        while self._pending:
            lines, arguments = self._pending.popleft()
            try:
                for line in lines(*arguments):
                    if len(batch) + len(line) > _BATCH_CHARACTERS:
                        self._write(batch)
                        batch = ""
                    batch += line
            except Exception:  # noqa: BLE001 - As for a record, it must cost no other line.
                self.handleError(logging.makeLogRecord({}))
        if batch:
            self._write(batch)

    def _write(self, text: str) -> None:
        try:
            self.stream.write(text)
            self.stream.flush()
        except (OSError, ValueError):  # A full disk or a closed pipe must not fail a request.
            self.handleError(logging.makeLogRecord({"msg": text}))
