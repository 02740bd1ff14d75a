import asyncio
from collections.abc import AsyncIterator

from apivow.runtime import ApiError
from handlers.core.turns.messages import Answer

_LONG_BACKLOG = 100


class Run:
    """An accepted turn, for one reader. It goes on whether or not anyone reads."""

    def __init__(self, outcome: Answer | None = None) -> None:
        self._deltas: asyncio.Queue[str | None] = asyncio.Queue()
        self._outcome: asyncio.Future[Answer | ApiError] = asyncio.Future()
        self.has_text = False
        if outcome:
            self.end(outcome)

    def say(self, text: str) -> None:
        self.has_text = True
        if not self._outcome.done():
            self._deltas.put_nowait(text)

    def end(self, outcome: Answer | ApiError) -> None:
        """The first outcome is the reader's."""
        if not self._outcome.done():
            self._outcome.set_result(outcome)
            self._deltas.put_nowait(None)

    async def deltas(self) -> AsyncIterator[str]:
        """A reader that is far behind gets the backlog as one, since each frame has a cost."""
        while (text := await self._deltas.get()) is not None:
            if (backlog := self._deltas.qsize()) > _LONG_BACKLOG:
                # The last stays, as it may mark the end. Nothing is queued after that.
                text += "".join(self._deltas.get_nowait() or "" for _ in range(backlog - 1))
            yield text

    async def answer(self) -> Answer:
        outcome = await asyncio.shield(self._outcome)
        if isinstance(outcome, ApiError):
            raise outcome
        return outcome
