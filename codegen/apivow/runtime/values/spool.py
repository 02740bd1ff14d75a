"""A large request body, kept on disk while its request is answered."""

import asyncio
import io
import tempfile
import threading
import weakref
from collections.abc import AsyncIterator, Callable
from typing import Any, BinaryIO

from apivow.common.outlines import Outline
from apivow.common.patterns import TIMED_PATTERN
from apivow.runtime.errors import Invalid
from apivow.runtime.values.models import CHUNK_BYTES, UploadedFile

TINY_FILE_BYTES = 1024
_READING_KEYWORDS = {"pattern", TIMED_PATTERN, "enum", "const", "not"}


class Spool:
    """Its file has no name, so the system removes it even if the process is killed."""

    def __init__(self) -> None:
        self.size = 0
        self._file = tempfile.TemporaryFile(prefix="apivow-")  # noqa: SIM115
        self._lock = threading.Lock()
        # For a response that is never sent, as when middleware replaces it.
        self._finalizers = [weakref.finalize(self, self._file.close)]

    def write(self, data: bytes) -> int:
        with self._lock:
            self._file.seek(self.size)
            self.size += self._file.write(data)
            self._file.flush()
        return len(data)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            if self._file.closed:
                raise ValueError("A large upload is gone once its response has been sent.")
            self._file.seek(offset)
            return self._file.read(size)

    def on_close(self, callback: Callable[[], object]) -> None:
        self._finalizers.append(weakref.finalize(self, callback))

    async def close(self) -> None:
        for finalizer in self._finalizers[1:]:
            finalizer()
        # Freeing a large file takes the system a while.
        await asyncio.shield(asyncio.to_thread(self._close_file))

    def _close_file(self) -> None:
        with self._lock:
            try:
                self._finalizers[0]()
            except OSError:  # The disk was full, and closing tried the last write again.
                return


class SpooledFile(UploadedFile):
    """Some of a spool. It is read into memory only if `data` is asked for."""

    _spool: Spool
    _start: int
    _size: int
    stand_in: str | None
    """What a schema judges in place of its bytes, if it cannot tell the two apart."""

    def __init__(
        self,
        spool: Spool,
        start: int,
        size: int,
        filename: str | None,
        content_type: str,
        stand_in: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        vars(self).update(_spool=spool, _start=start, _size=size, stand_in=stand_in)
        vars(self).update(filename=filename, content_type=content_type, headers=headers or {})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SpooledFile) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._spool, self._start))

    def __deepcopy__(self, _memo: object) -> "SpooledFile":
        return self

    def judged_by(self, outline: Outline) -> "SpooledFile":
        """The same file, with a stand-in for these schemas."""
        place, stand_in = (self._spool, self._start, self._size), self._stand_in_for(outline)
        return SpooledFile(*place, self.filename, self.content_type, stand_in, dict(self.headers))

    def _stand_in_for(self, outline: Outline) -> str | None:
        """A short text on the same side of each bound as the file, and unlike any other's."""
        is_read = any(not _READING_KEYWORDS.isdisjoint(schema) for schema in outline.parts)
        if is_read or self._size <= TINY_FILE_BYTES:
            return None
        if (longest := outline.max_length) is not None and self._size > longest:
            raise Invalid(f"it has more than {longest:,} bytes", keyword="maxLength")
        steps = [int(schema.get("minLength", 0)) for schema in outline.parts]
        steps += [int(schema.get("maxLength", 0)) + 1 for schema in outline.parts]
        length = max(step for step in (TINY_FILE_BYTES, *steps) if step <= self._size)
        return str(self._start).ljust(length)

    @property
    def data(self) -> bytes:
        return self._spool.read(self._start, self._size)

    @property
    def size(self) -> int:
        return self._size

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Window(self._spool, self._start, self._size), CHUNK_BYTES)

    async def chunks(self) -> AsyncIterator[bytes]:
        for offset in range(0, self._size, CHUNK_BYTES):
            size = min(CHUNK_BYTES, self._size - offset)
            yield await asyncio.to_thread(self._spool.read, self._start + offset, size)


def with_stand_ins(value: Any, outline: Outline) -> Any:
    """For a value that goes to another major, whose bounds on a file may differ."""
    if isinstance(value, dict):
        return {key: _within(key, item, outline.member(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_within(n, item, outline.item(n)) for n, item in enumerate(value)]
    return value.judged_by(outline) if isinstance(value, SpooledFile) else value


def _within(key: str | int, value: Any, outline: Outline) -> Any:
    try:
        return with_stand_ins(value, outline)
    except Invalid as error:
        raise error.within(key) from None


class _Window(io.RawIOBase):
    """Has a position of its own, so that any number may be open on one spool."""

    def __init__(self, spool: Spool, start: int, size: int) -> None:
        self._spool, self._start, self._size = spool, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError("A position cannot be before the start of the file.")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = max(0, min(len(buffer), self._size - self._position))
        buffer[:size] = self._spool.read(self._start + self._position, size)
        self._position += size
        return size
