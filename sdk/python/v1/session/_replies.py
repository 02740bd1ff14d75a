"""Matches each `ask` with its reply, whichever request or stream brings it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .. import ApiError

T = TypeVar("T")


@dataclass(eq=False)
class Question(Generic[T]):
    outcome: asyncio.Future[T | Exception] = field(default_factory=asyncio.Future)
    is_paused: bool = False
    logged_failure: ApiError | None = None


class Replies(Generic[T]):
    def __init__(self) -> None:
        self._questions: dict[str, list[Question[T]]] = {}
        self._requests = 0

    @contextmanager
    def expecting(self, id: str) -> Iterator[Question[T]]:
        question = Question[T]()
        self._questions.setdefault(id, []).append(question)
        try:
            yield question
        finally:
            self._questions[id].remove(question)
            if not self._questions[id]:
                del self._questions[id]

    def settle(self, id: str | None, outcome: T | Exception) -> bool:
        """Whether anything was waiting for it."""
        questions = self._questions.get(id or "", ())
        waiting = [question for question in questions if not question.outcome.done()]
        for question in waiting:
            question.outcome.set_result(outcome)
        return bool(waiting)

    def fail_all(self, error: Exception) -> None:
        for id in self._questions:
            self.settle(id, error)

    def fail_paused(self, error: Exception) -> None:
        for id, question in self._all():
            if question.is_paused:
                self.settle(id, error)

    def note_pause(self, id: str) -> None:
        for question in self._questions.get(id, ()):
            question.is_paused = True

    def note_failure(self, id: str | None, error: ApiError) -> None:
        """The log's word is not final while a request is under way, whose retry may succeed."""
        for question in self._questions.get(id or "", ()):
            question.logged_failure = error
        self._settle_failures()

    @contextmanager
    def requesting(self, id: str | None) -> Iterator[None]:
        """Around a request that runs a turn: the one with this id, or else the paused one."""
        self._requests += 1
        try:
            yield
            for own_id, question in self._all():
                if own_id == id or (id is None and question.is_paused):
                    question.logged_failure = None
        finally:
            self._requests -= 1
            self._settle_failures()

    def _settle_failures(self) -> None:
        for id, question in () if self._requests else self._all():
            if question.is_paused and question.logged_failure:
                self.settle(id, question.logged_failure)

    def _all(self) -> list[tuple[str, Question[T]]]:
        return [(id, asked) for id, questions in self._questions.items() for asked in questions]
