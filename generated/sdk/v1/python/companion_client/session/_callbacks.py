"""The app's callbacks. One that raises stops neither the others nor the session."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

from .._core.logs import logger

Kind: TypeAlias = Literal[
    "message", "delta", "tool_call", "confirmation", "ui", "activity", "event", "error"
]
Remove: TypeAlias = Callable[[], None]


class Callbacks:
    def __init__(self) -> None:
        self._by_kind: dict[str, dict[object, Callable[[Any], object]]] = {
            kind: {} for kind in get_args(Kind)
        }

    def add(self, kind: Kind, callback: Callable[[Any], object]) -> Remove:
        if kind not in self._by_kind:
            raise ValueError(f"{kind!r} is not one of {', '.join(self._by_kind)}.")
        key = object()
        self._by_kind[kind][key] = callback

        def remove() -> None:
            self._by_kind[kind].pop(key, None)

        return remove

    def has(self, kind: Kind) -> bool:
        return bool(self._by_kind[kind])

    async def call(self, kind: Kind, value: object) -> None:
        for callback in list(self._by_kind[kind].values()):
            try:
                if inspect.isawaitable(result := callback(value)):
                    await result
            except Exception as error:
                if kind == "error":
                    logger.exception("A session's `error` callback failed.")
                else:
                    await self.report(error)

    async def report(self, error: Exception) -> None:
        if self.has("error"):
            await self.call("error", error)
        else:
            logger.error("A session has no `error` callback for this.", exc_info=error)
