"""What each user may use. The counts are in the database, so all workers share them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import case

from generated import errors
from handlers.config import Config
from handlers.core import clock
from handlers.storage.database import Transaction
from handlers.storage.tables import counters


def _in_a_minute(now: int) -> int:
    return now + clock.MINUTE


def _midnight(now: int) -> int:
    return now - now % clock.DAY + clock.DAY


def _next_month(now: int) -> int:
    first = datetime.fromtimestamp((_midnight(now) - clock.DAY) / clock.SECOND, UTC).replace(day=1)
    return int((first + timedelta(days=32)).replace(day=1).timestamp()) * clock.SECOND


@dataclass(frozen=True)
class Meter:
    name: str
    """As in "the limit of 60 turns a minute"."""
    allowed: int
    resets_at: Callable[[int], int]

    async def spend(self, tx: Transaction, user_id: str, amount: int = 1) -> None:
        """A refusal rolls the transaction back, so it is not counted."""
        now = clock.now()
        fresh = {"used": amount, "resets_at": self.resets_at(now)}
        going = {"used": counters.c.used + amount, "resets_at": counters.c.resets_at}
        is_over = counters.c.resets_at <= now
        insert = tx.insert(counters).values(user_id=user_id, meter=self.name, **fresh)
        upsert = insert.on_conflict_do_update(
            index_elements=["user_id", "meter"],
            set_={name: case((is_over, fresh[name]), else_=going[name]) for name in fresh},
        )
        row = await tx.one(upsert.returning(counters))
        if row.used > self.allowed:
            raise self._refusal(math.ceil((row.resets_at - now) / clock.SECOND))

    async def refund(self, tx: Transaction, user_id: str, spent_at: int) -> None:
        same_period = counters.c.resets_at == self.resets_at(spent_at)
        row = (counters.c.user_id == user_id) & (counters.c.meter == self.name) & same_period
        await tx.run(counters.update().where(row).values(used=counters.c.used - 1))

    def _refusal(self, seconds: int) -> errors.RateLimited | errors.QuotaExhausted:
        message = f"The limit of {self.allowed:,} {self.name} is reached."
        if self.resets_at is _next_month:
            return errors.QuotaExhausted(message, hint="It renews on the 1st, at midnight UTC.")
        if self.resets_at is _midnight:
            hint = "Do not retry: the daily budget renews at midnight UTC."
            return errors.RateLimited(message, retry_after=seconds, hint=hint)
        return errors.RateLimited(message, retry_after=seconds)


class Limits:
    def __init__(self, config: Config) -> None:
        self._budgets = (
            Meter("turns a month", config.turns_per_month, _next_month),
            Meter("turns a day", config.turns_per_day, _midnight),
        )
        self._burst = Meter("turns a minute", config.turns_per_minute, _in_a_minute)
        self.writes = Meter("writes a minute", config.writes_per_minute, _in_a_minute)
        self.world_events = Meter("events a minute", config.world_events_per_minute, _in_a_minute)
        self.call_connections = Meter("connections a minute", config.turns_per_minute, _in_a_minute)
        self.consolidations = Meter("consolidations a day", config.turns_per_day, _midnight)

    async def spend_turn(self, tx: Transaction, user_id: str) -> None:
        for meter in (*self._budgets, self._burst):
            await meter.spend(tx, user_id)

    async def refund_turn(self, tx: Transaction, user_id: str, spent_at: int) -> None:
        """An outage uses up nobody's budget. The burst ceiling still counts the attempt."""
        for meter in self._budgets:
            await meter.refund(tx, user_id, spent_at)
