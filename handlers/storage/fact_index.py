"""The index by which facts are found, the same on both databases.

A row holds the terms that one fact has in one bucket. Each term has a bucket of its own on each
shelf, where a search reads only the facts that match, and a fact of up to 64 terms uses those.

A row for each term would take some 200 times the size of a long fact in Chinese. So a longer fact
uses the shelf's 64 shared buckets, and a term belongs to one of them by its hash. A fact thus takes
at most 64 rows, and a search reads two buckets for each of its terms, and nothing of another shelf.

The buckets are stored, so a change to how they are numbered needs a migration.
"""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from zlib import crc32

from sqlalchemy import (
    CTE,
    BigInteger,
    ClauseElement,
    Column,
    ColumnElement,
    Double,
    Label,
    Select,
    String,
    Subquery,
    bindparam,
    cast,
    func,
    select,
)

from handlers.storage.database import Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows, rows
from handlers.storage.tables import fact_postings, facts

_BUCKETS = 64


async def add(tx: Transaction, shelf: str, fact_id: str, terms: Sequence[str]) -> None:
    """The terms differ, and are made of letters and digits. Deleting the fact deletes its rows."""
    await tx.run(_ADD, postings=postings(shelf, fact_id, terms))


def postings(shelf: str, fact_id: str, terms: Sequence[str]) -> list[tuple[int, str, str]]:
    buckets = _own_buckets if len(terms) <= _BUCKETS else _shared_buckets
    by_bucket = defaultdict(list)
    for bucket, term in zip(buckets(shelf, terms), terms, strict=True):
        by_bucket[bucket].append(term)
    return [(bucket, fact_id, f" {' '.join(held)} ") for bucket, held in sorted(by_bucket.items())]


async def search(
    tx: Transaction, shelves: Sequence[str], terms: Sequence[str], limit: int, offset: int
) -> Sequence[Row]:
    """On one shelf or two. A fact scores for each of the terms, and more for a rarer one."""
    if not terms:
        return []
    both = {"one": shelves[0], "other": shelves[-1]}
    buckets = [
        of(shelf, terms) for shelf in both.values() for of in (_own_buckets, _shared_buckets)
    ]
    wanted = [*zip([f"% {term} %" for term in terms], *buckets, strict=True)]
    return await tx.all(_BEST, wanted=wanted, limit=limit, offset=offset, **both)


def _own_buckets(shelf: str, terms: Sequence[str]) -> list[int]:
    """They are negative, and the shared ones are not."""
    return [~_hash(f"{term} {shelf}") for term in terms]


def _shared_buckets(shelf: str, terms: Sequence[str]) -> list[int]:
    first = _hash(shelf) * _BUCKETS
    return [first + crc32(term.encode()) % _BUCKETS for term in terms]


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:7])


_ON_THE_SHELVES = facts.c.shelf.in_([bindparam("one"), bindparam("other")])


def _weight(holders: ColumnElement[int]) -> Label[Any]:
    total = select(cast(func.count(), Double)).where(_ON_THE_SHELVES).scalar_subquery()
    return func.round(1000 * func.ln(1 + total / holders)).label("weight")


def _hits(engine: Engine) -> Subquery:
    """A `fact_id` and a `weight` for each term that a fact has. The buckets are read once."""
    buckets = [Column(f"bucket_{place}", BigInteger) for place in range(4)]
    # Materialized, or the JSON would be read again for each row of a bucket.
    wanted = _materialized(select(rows(engine, "wanted", Column("pattern", String), *buckets)))
    in_bucket = fact_postings.c.bucket.in_([wanted.c[bucket.name] for bucket in buckets])
    has_term = in_bucket & fact_postings.c.terms.like(wanted.c.pattern)
    if engine.dialect.name == "postgresql":
        # It expects few holders of a term, and would sort them all to count and join them.
        ids = select(fact_postings.c.fact_id).where(has_term).correlate(wanted).scalar_subquery()
        held = _materialized(select(func.array(ids).label("ids")).select_from(wanted))
        count = func.cardinality(held.c.ids)
        weighed = _materialized(select(held.c.ids, _weight(count)).where(count > 0))
        return select(func.unnest(weighed.c.ids).label("fact_id"), weighed.c.weight).subquery()
    joined = wanted.join(fact_postings, has_term)
    held = _materialized(select(wanted.c.pattern, fact_postings.c.fact_id).select_from(joined))
    weights = select(held.c.pattern, _weight(func.count())).group_by(held.c.pattern).subquery()
    is_its_term = held.c.pattern == weights.c.pattern
    return select(held.c.fact_id, weights.c.weight).join(weights, is_its_term).subquery()


def _materialized(query: Select[*tuple[Any, ...]]) -> CTE:
    return query.cte().prefix_with("MATERIALIZED")


def _best(engine: Engine) -> ClauseElement:
    hits = _hits(engine)
    fact_id, score = hits.c.fact_id, func.sum(hits.c.weight).label("score")
    ranked = select(fact_id, score).group_by(fact_id)
    ranked = ranked.order_by(score.desc(), fact_id.desc())
    page = ranked.limit(bindparam("limit")).offset(bindparam("offset")).subquery()
    found = facts.select().join(page, page.c.fact_id == facts.c.id).where(_ON_THE_SHELVES)
    return found.order_by(page.c.score.desc(), facts.c.id.desc())


_ADD = Prepared(lambda engine: inserting_rows(engine, fact_postings, "postings"))
_BEST = Prepared(_best, can_be_slow=True)
