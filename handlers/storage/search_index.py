"""The inverted index of facts, the same on both databases. Passages have one like it.

A shelf is what is searched together: a user's facts in one namespace, or a user's passages.

A row holds the terms that one fact has in one bucket. Each term has a bucket of its own on each
shelf, where a search reads only the facts that match, and a fact of up to 64 terms uses those.

A row for each term would take some 200 times the size of a long fact in Chinese. So a longer fact
uses the shelf's 64 shared buckets, and a term belongs to one of them by its hash. A fact thus takes
at most 64 rows, and a search reads two buckets for each of its terms, and nothing of another shelf.

On PostgreSQL each row that is read costs a visit to the heap, so a GIN index finds the few rows of
a shared bucket that may hold the term. A migration defines it, and its function `posting_keys`.

The buckets are stored, so a change to how they are numbered needs a migration.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
    Integer,
    Label,
    Select,
    String,
    Subquery,
    Table,
    bindparam,
    cast,
    func,
    literal_column,
    select,
)

from handlers.storage.database import Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows, rows
from handlers.storage.tables import Text

_BUCKETS = 64
_OWN, _SHARED = ("own_one", "own_other"), ("shared_one", "shared_other")
SHELVES = (bindparam("one", type_=Text), bindparam("other", type_=Text))
"""The shelves of a search, for use in `hidden`."""


class Index:
    """`entries` has an `id` and a `shelf`. A posting is a bucket, an entry's id and its terms.

    A search does not find the entries whose ids `hidden` selects, and they take no place on a page.
    """

    def __init__(
        self, entries: Table, postings: Table, hidden: Select[*tuple[Any, ...]] | None = None
    ) -> None:
        self._entries, self._postings, self._hidden = entries, postings, hidden
        self._on_the_shelves = entries.c.shelf.in_(SHELVES)
        self._add = Prepared(lambda engine: inserting_rows(engine, postings, "postings"))
        self._best = Prepared(self._ranking, can_be_slow=True)

    async def add(self, tx: Transaction, shelf: str, terms: Mapping[str, Sequence[str]]) -> None:
        """By each entry's id, its terms, which differ and are made of letters and digits.

        Deleting the entry deletes its rows.
        """
        added = [row for entry_id in terms for row in postings(shelf, entry_id, terms[entry_id])]
        await tx.run(self._add, postings=added)

    async def search(
        self,
        tx: Transaction,
        shelves: Sequence[str],
        terms: Sequence[str],
        limit: int,
        offset: int,
        **values: object,
    ) -> Sequence[Row]:
        """On one shelf or two. An entry scores for each of the terms, and more for a rarer one.

        `values` are for the parameters of `hidden`.
        """
        if not terms:
            return []
        both = {"one": shelves[0], "other": shelves[-1]}
        buckets = [
            of(shelf, terms) for of in (_own_buckets, _shared_buckets) for shelf in both.values()
        ]
        patterns = [f"% {term} %" for term in terms]
        wanted = [*zip(range(len(terms)), patterns, *buckets, strict=True)]
        return await tx.all(self._best, wanted=wanted, limit=limit, offset=offset, **both, **values)

    def _ranking(self, engine: Engine) -> ClauseElement:
        buckets = [Column(name, BigInteger) for name in (*_OWN, *_SHARED)]
        columns: list[Column[Any]] = [Column("number", Integer), Column("pattern", String)]
        # Materialized, or the JSON would be read again for each row of a bucket.
        wanted = _materialized(select(rows(engine, "wanted", *columns, *buckets)))
        is_sqlite, entries = engine.dialect.name == "sqlite", self._entries
        hits = self._hits_on_sqlite(wanted) if is_sqlite else self._hits_on_postgresql(wanted)
        score = func.sum(hits.c.weight).label("score")
        ranked = select(hits.c.id, score).group_by(hits.c.id)
        if self._hidden is not None:
            ranked = ranked.having(hits.c.id.not_in(self._hidden))
        ranked = ranked.order_by(score.desc(), hits.c.id.desc())
        page = ranked.limit(bindparam("limit")).offset(bindparam("offset")).subquery()
        found = entries.select().join(page, page.c.id == entries.c.id).where(self._on_the_shelves)
        return found.order_by(page.c.score.desc(), entries.c.id.desc())

    def _hits_on_sqlite(self, wanted: CTE) -> Subquery:
        """An `id` and a `weight` for each term that an entry has. The buckets are read once."""
        its_bucket, entry_id, its_terms = self._postings.columns
        in_bucket = its_bucket.in_([wanted.c[name] for name in (*_OWN, *_SHARED)])
        joined = wanted.join(self._postings, in_bucket & its_terms.like(wanted.c.pattern))
        held = _materialized(select(wanted.c.number, entry_id.label("id")).select_from(joined))
        weight = self._weight(func.count())
        weights = select(held.c.number, weight).group_by(held.c.number).subquery()
        is_its_term = held.c.number == weights.c.number
        return select(held.c.id, weights.c.weight).join(weights, is_its_term).subquery()

    def _hits_on_postgresql(self, wanted: CTE) -> Subquery:
        its_bucket, entry_id, its_terms = self._postings.columns
        own, shared = ([wanted.c[name] for name in names] for names in (_OWN, _SHARED))
        term, zero = func.btrim(wanted.c.pattern, "%"), literal_column("0", Integer)
        keys = func.array_cat(*(func.posting_keys(bucket, term) for bucket in shared))
        has_key = (its_bucket >= zero) & func.posting_keys(its_bucket, its_terms).bool_op("&&")(
            keys
        )
        holders = select(entry_id).where(its_terms.like(wanted.c.pattern)).correlate(wanted)
        # The sum keeps the planner from reading the whole bucket, which it takes to be small.
        ids = holders.where(its_bucket < zero, its_bucket.in_(own)).union_all(
            holders.where(has_key, (its_bucket + zero).in_(shared))
        )
        # It also expects few holders of a term, and would sort them all to count and join them.
        array = func.array(ids.scalar_subquery()).label("ids")
        held = _materialized(select(array).select_from(wanted))
        count = func.cardinality(held.c.ids)
        weighed = _materialized(select(held.c.ids, self._weight(count)).where(count > 0))
        return select(func.unnest(weighed.c.ids).label("id"), weighed.c.weight).subquery()

    def _weight(self, holders: ColumnElement[int]) -> Label[Any]:
        total = select(cast(func.count(), Double)).where(self._on_the_shelves).scalar_subquery()
        return func.round(1000 * func.ln(1 + total / holders)).label("weight")


def postings(shelf: str, entry_id: str, terms: Sequence[str]) -> list[tuple[int, str, str]]:
    buckets = _own_buckets if len(terms) <= _BUCKETS else _shared_buckets
    by_bucket = defaultdict(list)
    for bucket, term in zip(buckets(shelf, terms), terms, strict=True):
        by_bucket[bucket].append(term)
    return [(bucket, entry_id, f" {' '.join(held)} ") for bucket, held in sorted(by_bucket.items())]


def _own_buckets(shelf: str, terms: Sequence[str]) -> list[int]:
    """They are negative, and the shared ones are not."""
    return [~_hash(f"{term} {shelf}") for term in terms]


def _shared_buckets(shelf: str, terms: Sequence[str]) -> list[int]:
    first = _hash(shelf) * _BUCKETS
    return [first + crc32(term.encode()) % _BUCKETS for term in terms]


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:7])


def _materialized(query: Select[*tuple[Any, ...]]) -> CTE:
    return query.cte().prefix_with("MATERIALIZED")
