"""What a hook is, and what it is given."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Final, Generic, NoReturn, TypeVar, cast, overload

from apivow.runtime.context import Context, P_co
from apivow.runtime.hooks.answers import Recorder
from apivow.runtime.requests.request import Request
from apivow.runtime.threads import is_async

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class ErrorStatus(Exception):
    """Raised in each hook when a handler returns a status of 400 or more, which is still sent."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class Replayed(BaseException):
    """Ends a call that a stored answer stands for. No `except Exception` stops it."""

    def __init__(self, stored: bytes) -> None:
        self.stored = stored


@dataclass(slots=True, kw_only=True)
class Call(Context[P_co]):
    """A handler's context, and what a hook needs beside it."""

    request: object
    """As the handler will get it, whichever major the caller uses. Or as an adapter will."""
    method: str
    """Of the handler's operation, even for an MCP tool."""
    path: str
    """As in the spec, such as `/notes/{id}`."""
    headers: Final[MutableMapping[str, str]]
    """To send with the response, even if it is an error."""
    _recorder: Recorder = field(repr=False)

    def record(self) -> Callable[[], bytes]:
        """Call it before `yield`. Afterwards, its result gives the response as bytes to store."""
        self._recorder.start()
        return self._recorder.answer

    def replay(self, stored: bytes) -> NoReturn:
        """Answers in place of the handler, or with a 422 if the caller or the request differs."""
        raise Replayed(stored)


class Hook(Generic[T_co]):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", repr(function))
        self.is_async = is_async(function)
        self.yields = _yields(function)
        if not self.yields and _yields(inspect.unwrap(function)):
            raise TypeError(f"Put `@hook` straight on the generator {self.name}.")

    def run(self, call: Call[Any]) -> Any:
        """For one that does not yield. Await the result."""
        if self.is_async:
            return self.function(call)
        return cast(Request, call.http_request).in_thread(self.function, call)

    def of(self, context: Context[Any]) -> T_co:
        """What it yielded or returned for this call."""
        if not context.states or self not in context.states:
            raise LookupError(
                f"The hook {self.name} has no state here. It was not added to the app, has not "
                "run yet, returned without yielding, or has ended, as it does before a stream."
            )
        state: T_co = context.states[self]
        return state


@overload
def hook(function: Callable[[Call[Any]], AsyncIterator[T]]) -> Hook[T]: ...
@overload
def hook(function: Callable[[Call[Any]], Iterator[T]]) -> Hook[T]: ...
@overload
def hook(function: Callable[[Call[Any]], Awaitable[T]]) -> Hook[T]: ...
@overload
def hook(function: Callable[[Call[Any]], T]) -> Hook[T]: ...
def hook(function: Callable[[Call[Any]], Any]) -> Hook[Any]:
    """Makes a hook for `App.add_hook`. A generator's `yield` is where the handler runs."""
    return Hook(function)


def _yields(function: Callable[..., Any]) -> bool:
    forms = (function, type(function).__call__)
    return any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in forms)
