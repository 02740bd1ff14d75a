"""What each user may use. The counts are in the database, so all workers share them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from sqlalchemy import (
    ClauseElement,
    Table,
    bindparam,
    case,
)

from generated import errors
from handlers.config import Config
from handlers.core import clock
from handlers.core.metering import quotas
from handlers.core.metering.quotas import Quota
from handlers.storage.database import Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows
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
        await _spend(tx, [self], who, amount)

    async def spend_each(self, tx: Transaction, amounts: Sequence[tuple[str, int]]) -> list[Quota]:
        """For several requests in one transaction. Each that is refused is not counted.

        Nothing is noted, since this runs in the task of none of them.
        """
        totals = Counter[str]()
        for who, amount in amounts:
            totals[who] += amount
        now = clock.now()
        # Sorted, so that two workers lock the rows in one order.
        counts = await _add(tx, [(who, self, totals[who]) for who in sorted(totals)], now)
        used = {who: counts[who, self.name].used - total for who, total in totals.items()}
        left: list[Quota] = []
        refused = Counter[str]()
        for who, amount in amounts:
            has_refused = used[who] + amount > self.allowed
            (refused if has_refused else used)[who] += amount
            left.append(self.quota(used[who], counts[who, self.name].resets_at, has_refused))
        await _add(tx, [(who, self, -amount) for who, amount in refused.items()], now)
        return left

    async def look(self, tx: Transaction, who: str) -> None:
        """Notes the quota for a request that spends none of it."""
        await _look(tx, [self], who)

    async def require_room(self, tx: Transaction, who: str) -> None:
        """For a meter of failures, which must stop the attempt that would succeed too."""
        [quota] = await _read(tx, [self], who)
        if not quota.remaining:
            raise self.refusal(quota._replace(has_refused=True))

    async def refund(self, tx: Transaction, user_id: str, spent_at: int) -> None:
        same_period = counters.c.resets_at == self.resets_at(spent_at)
        row = (counters.c.user_id == user_id) & (counters.c.meter == self.name) & same_period
        await tx.run(counters.update().where(row).values(used=counters.c.used - 1))

    def quota(self, used: int, resets_at: int, has_refused: bool = False) -> Quota:
        return Quota(self.allowed, max(self.allowed - used, 0), resets_at, has_refused)

    def refusal(self, quota: Quota) -> errors.RateLimited | errors.QuotaExhausted:
        quotas.note(quota)
        seconds = max(clock.seconds_until(quota.resets_at), 1)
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
        self.payments = Meter("payments a day", config.payments_per_day, _midnight)
        by_address = partial(Meter, resets_at=_in_a_minute, table=address_counters)
        self.registrations = by_address("registrations a minute", config.registrations_per_minute)
        self.platform_tokens = by_address("tokens a minute", config.writes_per_minute)
        self.sign_ins = by_address("sign-ins a minute", config.sign_ins_per_minute)
        self.wrong_secrets = by_address("wrong secrets a minute", config.wrong_secrets_per_minute)

    async def spend_turn(self, tx: Transaction, user_id: str) -> None:
        await _spend(tx, [*self._budgets, self._burst], user_id, 1)

    async def look_at_turns(self, tx: Transaction, user_id: str) -> None:
        await _look(tx, [*self._budgets, self._burst], user_id)

    async def refund_turn(self, tx: Transaction, user_id: str, spent_at: int) -> None:
        """An outage uses up nobody's budget. The burst ceiling still counts the attempt."""
        for meter in self._budgets:
            await meter.refund(tx, user_id, spent_at)
        tx.after_commit.append(quotas.forget)


async def _spend(tx: Transaction, meters: Sequence[Meter], who: str, amount: int) -> None:
    now = clock.now()
    counts = await _add(tx, [(who, meter, amount) for meter in meters], now)
    for meter in meters:
        count = counts[who, meter.name]
        if count.used > meter.allowed:
            raise meter.refusal(meter.quota(count.used - amount, count.resets_at, has_refused=True))
        tx.after_commit.append(partial(quotas.note, meter.quota(count.used, count.resets_at)))


async def _look(tx: Transaction, meters: Sequence[Meter], who: str) -> None:
    if quotas.is_reporting():
        for quota in await _read(tx, meters, who):
            tx.after_commit.append(partial(quotas.note, quota))


async def _read(tx: Transaction, meters: Sequence[Meter], who: str) -> list[Quota]:
    """The meters must share a table."""
    now = clock.now()
    counts = {row.meter: row for row in await tx.all(_reading(meters[0].table), who=who, now=now)}
    return [
        meter.quota(count.used, count.resets_at)
        if (count := counts.get(meter.name))
        else meter.quota(0, meter.resets_at(now))
        for meter in meters
    ]


async def _add(
    tx: Transaction, amounts: Sequence[tuple[str, Meter, int]], now: int
) -> dict[tuple[str, str], Row]:
    """Returns the counts, by owner and meter. The meters must share a table."""
    if not amounts:
        return {}
    added = [(who, meter.name, amount, meter.resets_at(now)) for who, meter, amount in amounts]
    counts = await tx.all(_adding(amounts[0][1].table), added=added, now=now)
    return {(count[0], count.meter): count for count in counts}


@cache
def _adding(table: Table) -> Prepared:
    def build(engine: Engine) -> ClauseElement:
        insert = inserting_rows(engine, table, "added")
        fresh, is_over = insert.excluded, table.c.resets_at <= bindparam("now")
        counted = {
            "used": case((is_over, fresh.used), else_=table.c.used + fresh.used),
            "resets_at": case((is_over, fresh.resets_at), else_=table.c.resets_at),
        }
        key = table.primary_key.columns
        return insert.on_conflict_do_update(index_elements=key, set_=counted).returning(table)

    return Prepared(build)


@cache
def _reading(table: Table) -> Prepared:
    owner, _ = table.primary_key.columns
    is_current = table.c.resets_at > bindparam("now")
    return Prepared(table.select().where(owner == bindparam("who"), is_current))
