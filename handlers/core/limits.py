"""What each user may use. The counts are in the database, so all workers share them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import Table, case

from generated import errors
from handlers.config import Config
from handlers.core import clock
from handlers.storage.database import Transaction
from handlers.storage.tables import address_counters, counters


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
    table: Table = counters

    async def spend(self, tx: Transaction, who: str, amount: int = 1) -> None:
        """A refusal rolls the transaction back, so it is not counted."""
        now, table = clock.now(), self.table
        key = dict(zip(table.primary_key.columns.keys(), (who, self.name), strict=True))
        fresh = {"used": amount, "resets_at": self.resets_at(now)}
        going = {"used": table.c.used + amount, "resets_at": table.c.resets_at}
        is_over = table.c.resets_at <= now
        insert = tx.insert(table).values(key | fresh)
        upsert = insert.on_conflict_do_update(
            index_elements=list(key),
            set_={name: case((is_over, fresh[name]), else_=going[name]) for name in fresh},
        )
        row = await tx.one(upsert.returning(table))
        if row.used > self.allowed:
            raise self._refusal(math.ceil((row.resets_at - now) / clock.SECOND))

    async def require_room(self, tx: Transaction, who: str) -> None:
        """For a meter of failures, which must stop the attempt that would succeed too."""
        now, (owner, meter) = clock.now(), self.table.primary_key.columns
        row = await tx.first(self.table.select().where(owner == who, meter == self.name))
        if row and row.used >= self.allowed and row.resets_at > now:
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
        self.transcripts = Meter("transcript parts a day", config.turns_per_day, _midnight)
        by_address = partial(Meter, resets_at=_in_a_minute, table=address_counters)
        self.registrations = by_address("registrations a minute", config.registrations_per_minute)
        self.sign_ins = by_address("sign-ins a minute", config.sign_ins_per_minute)
        self.wrong_secrets = by_address("wrong secrets a minute", config.wrong_secrets_per_minute)

    async def spend_turn(self, tx: Transaction, user_id: str) -> None:
        for meter in (*self._budgets, self._burst):
            await meter.spend(tx, user_id)

    async def refund_turn(self, tx: Transaction, user_id: str, spent_at: int) -> None:
        """An outage uses up nobody's budget. The burst ceiling still counts the attempt."""
        for meter in self._budgets:
            await meter.refund(tx, user_id, spent_at)
