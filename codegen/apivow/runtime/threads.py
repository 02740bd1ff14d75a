"""Runs `def` code off the event loop."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

log = logging.getLogger("apivow")

T = TypeVar("T")
_Tokens: TypeAlias = dict[contextvars.ContextVar[Any], contextvars.Token[Any]]
_UNSET = object()


def is_async(function: Callable[..., Any]) -> bool:
    """It looks through decorators, and at the `__call__` of an object."""
    forms = (function, inspect.unwrap(function), type(function).__call__)
    return any(inspect.iscoroutinefunction(f) or inspect.isasyncgenfunction(f) for f in forms)


class Thread:
    """Lent to one call. Context variables pass both ways, as if it were the calling task."""

    def __init__(self, executor: ThreadPoolExecutor) -> None:
        self.executor = executor
        self._context = contextvars.Context()
        self._brought_in: _Tokens = {}
        self._brought_out: _Tokens = {}

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """A thread cannot be interrupted, so a cancellation takes effect when it has finished."""
        before = after = contextvars.copy_context()
        loop, finished = asyncio.get_running_loop(), asyncio.Event()
        results: list[T] = []
        failures: list[BaseException] = []

        def work() -> None:
            nonlocal after
            try:
                _mirror(before, self._brought_in)
                results.append(function(*arguments))
            except BaseException as error:  # noqa: BLE001
                failures.append(error)
            after = contextvars.copy_context()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(finished.set)

        self.executor.submit(self._context.run, work)
        cancellations: list[BaseException] = []
        while not finished.is_set():
            try:
                await finished.wait()
            except asyncio.CancelledError as error:
                cancellations = cancellations or [error]
        _mirror(after, self._brought_out)
        if cancellations:
            if failures and isinstance(failures[0], Exception):
                log.error("A function failed after its call was cancelled.", exc_info=failures[0])
            raise cancellations.pop()
        if failures:
            raise failures.pop()
        return results.pop()


class ThreadPool:
    """Lends whole threads, where an executor would take single jobs.

    A call that holds a connection or a lock then never waits for a thread. If it did, callers that
    block on that connection could fill the pool for good.
    """

    def __init__(self, size: int) -> None:
        self._free = asyncio.Semaphore(size)
        self._idle: list[ThreadPoolExecutor] = []

    async def acquire(self) -> Thread:
        await self._free.acquire()
        return Thread(self._idle.pop() if self._idle else ThreadPoolExecutor(1, "apivow"))

    def release(self, thread: Thread) -> None:
        self._idle.append(thread.executor)
        self._free.release()

    async def run(self, held: Thread | None, function: Callable[..., Any], *arguments: Any) -> Any:
        """On the thread that the call holds, if any. A lambda may return a coroutine to await."""
        thread = held or await self.acquire()
        try:
            result = await thread.run(function, *arguments)
        finally:
            if not held:
                self.release(thread)
        return await result if inspect.isawaitable(result) else result


def awaitable(handler: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """A handler, whether `def` or `async def`, as one to await."""
    if is_async(handler):
        return handler
    return lambda request, context: context.http_request.in_thread(handler, request, context)


class _Awaited:
    def __init__(self, handlers: object, methods: dict[str, Any]) -> None:
        vars(self).update(methods)
        self.__handlers = handlers

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__handlers, name)


def awaited(handlers: object, interface: type) -> Any:
    """A tag's handlers, for an adapter, which awaits each of them."""
    handlers = interface() if handlers is None else handlers
    names = (name for name, member in vars(interface).items() if inspect.isfunction(member))
    return _Awaited(handlers, {name: awaitable(getattr(handlers, name)) for name in names})


def _mirror(source: contextvars.Context, tokens: _Tokens) -> None:
    """Gives the current context the values of another. `tokens` lets a later call unset them."""
    for variable, value in source.items():
        if variable.get(_UNSET) is not value:
            tokens.setdefault(variable, variable.set(value))
    for variable in tokens.keys() - source.keys():
        with suppress(ValueError):  # Another task of the same call set it.
            variable.reset(tokens.pop(variable))
