"""The items of a JSON Lines body, for code that is `async` and code that is not."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Generic, TypeAlias, TypeVar

from apivow.runtime.values.models import UploadedFile

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)
_Rendering: TypeAlias = tuple[AsyncIterator[Any], Callable[[Any], bytes]]
"""Items, and what is left to do to make bytes of each."""
_END: Any = object()
_SECONDS_AHEAD = 0.001
"""How long an item that a thread has made waits for more to travel with."""


class Items(Generic[T_co]):
    """Read it with `async for`, or with `for` unless its source is asynchronous."""

    file: UploadedFile | None = None
    """Of a request: the text that the items are read from."""
    is_in_memory = False

    def __init__(self, source: Iterable[T_co] | AsyncIterable[T_co]) -> None:
        self._source = source
        self.is_in_memory = isinstance(source, list)

    def __iter__(self) -> Iterator[T_co]:
        if not isinstance(self._source, Iterable):
            raise TypeError("These items come from an async iterator, so use `async for`.")
        return iter(self._source)

    def __aiter__(self) -> "Reader[T_co]":
        return Reader(self._source)

    def map(self, convert: Callable[[T_co], U]) -> "Items[U]":
        """Converts each item as it is read."""
        return _Mapped(self, convert)


class _Mapped(Items[U]):
    def __init__(self, items: Items[T], convert: Callable[[T], U]) -> None:
        self._items, self._convert = items, convert

    def __iter__(self) -> Iterator[U]:
        return map(self._convert, self._items)

    def __aiter__(self) -> "Reader[U]":
        return Reader(self._items, self._convert)


class Reader(AsyncIterator[T_co]):
    """Not a generator, which would leave its source open if it were closed before it began."""

    def __init__(
        self,
        source: Iterable[Any] | AsyncIterable[Any],
        convert: Callable[[Any], T_co] | None = None,
    ) -> None:
        self._convert = convert
        self._iterator = (
            aiter(source)
            if isinstance(source, AsyncIterable)
            else _InMemory(source)
            if isinstance(source, list | tuple)
            else _InThread(source)
        )

    def __anext__(self) -> Awaitable[T_co]:
        return self._converted(self._convert) if self._convert else anext(self._iterator)

    async def _converted(self, convert: Callable[[Any], T_co]) -> T_co:
        return convert(await anext(self._iterator))

    def rendered(self, render: Callable[[T_co], bytes], window: int) -> _Rendering:
        """To read in place of this one, which must still be closed.

        Bytes cannot change, so a thread may make `window` of them for each visit of the loop.
        """
        convert = self._convert
        step = (lambda item: render(convert(item))) if convert else render
        if isinstance(self._iterator, Reader | _InThread):
            return self._iterator.rendered(step, window)
        return self._iterator, step

    async def aclose(self) -> None:
        if close := getattr(self._iterator, "aclose", None):
            await close()


class _InMemory(AsyncIterator[Any]):
    def __init__(self, items: Iterable[Any]) -> None:
        self._items = iter(items)

    async def __anext__(self) -> Any:
        for item in self._items:
            return item
        raise StopAsyncIteration


class _InThread(AsyncIterator[Any]):
    """An iterator may block. It keeps to one thread, as a database's cursor may have to."""

    def __init__(self, source: Iterable[Any]) -> None:
        self._source = source
        self._iterator: Iterator[Any] | None = None
        self._thread: ThreadPoolExecutor | None = ThreadPoolExecutor(1, "apivow-stream")
        self._context = copy_context()
        self._render: Callable[[Any], Any] = lambda item: item
        self._window = 0
        self._made: deque[Any] = deque()
        self._job: asyncio.Future[bool] | None = None
        self._is_awaited = False

    def rendered(self, render: Callable[[Any], bytes], window: int) -> _Rendering:
        self._render, self._window = render, window
        return self, bytes

    async def __anext__(self) -> Any:
        while not self._made:
            if not self._thread:
                raise StopAsyncIteration
            if not (job := self._job):
                self._is_awaited = False
                self._job = self._run(self._thread, self._make)
                await asyncio.wait([self._job], timeout=_SECONDS_AHEAD if self._window else None)
                self._is_awaited = True
            elif not job.done():
                await asyncio.wait([job])
            else:
                self._job = None
                if not job.result():
                    await self.aclose()
        return self._made.popleft()

    async def aclose(self) -> None:
        if thread := self._thread:
            self._is_awaited = True
            if self._job:
                self._job.cancel()
            closed, self._thread = self._run(thread, self._close), None
            thread.shutdown(wait=False)
            await asyncio.shield(closed)

    def _run(self, thread: ThreadPoolExecutor, step: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(thread.submit(self._context.run, step))

    def _make(self) -> bool:
        """Whether there may be more."""
        if self._iterator is None:
            self._iterator = iter(self._source)
        room = self._window
        while (item := next(self._iterator, _END)) is not _END:
            self._made.append(item := self._render(item))
            if self._is_awaited or not room or (room := room - len(item) - 1) < 0:
                return True
        return False

    def _close(self) -> None:
        for opened in {id(own): own for own in (self._iterator, self._source)}.values():
            if close := getattr(opened, "close", None):
                close()
