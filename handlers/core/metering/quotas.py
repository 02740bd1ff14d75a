"""What a request has left of the limits that it met, for its transport to tell the client.

The meters note it as they count, so an operation needs no code of its own for this.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple


class Quota(NamedTuple):
    allowed: int
    remaining: int
    resets_at: int
    has_refused: bool = False


@dataclass
class Report:
    tightest: Quota | None = None
    """The limit that refused the request, or else the one with least left."""


_report: ContextVar[Report | None] = ContextVar("quota report", default=None)


def start_report() -> Report:
    """Of this task from now on, and of the tasks that it starts."""
    _report.set(report := Report())
    return report


def is_reporting() -> bool:
    return _report.get() is not None


def note(quota: Quota) -> None:
    if report := _report.get():
        report.tightest = min(quota, report.tightest or quota, key=_room)


def forget() -> None:
    """After a refund, what was noted is no longer true."""
    if report := _report.get():
        report.tightest = None


@contextmanager
def unreported() -> Iterator[None]:
    """For work that a request sets off, and whose limits cannot refuse the request."""
    token = _report.set(None)
    try:
        yield
    finally:
        _report.reset(token)


def _room(quota: Quota) -> tuple[bool, int, int]:
    return not quota.has_refused, quota.remaining, -quota.resets_at
