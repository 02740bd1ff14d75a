"""Index facts by buckets of terms, and record whose each fact is."""

import json
from collections import defaultdict
from hashlib import sha256
from zlib import crc32

import sqlalchemy as sa
from alembic import op

revision = "e5a9c07b3d12"
down_revision = "d81f3c6a27e4"

_FACTS_AT_A_TIME = 200
_BUCKETS = 64


def upgrade() -> None:
    op.add_column("facts", sa.Column("user_id", sa.String(), nullable=False, server_default=""))
    fact_postings = op.create_table(
        "fact_postings",
        sa.Column("bucket", sa.BigInteger(), nullable=False),
        sa.Column("fact_id", sa.String(), nullable=False),
        sa.Column("terms", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["fact_id"], ["facts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("bucket", "fact_id"),
        sqlite_with_rowid=False,
    )
    facts = sa.table("facts", sa.column("id"), sa.column("shelf"), sa.column("user_id"))
    fact_terms = sa.table("fact_terms", sa.column("term"), sa.column("fact_id"))
    connection = op.get_bind()
    for shelf in connection.scalars(sa.select(facts.c.shelf).distinct()).all():
        on_shelf = facts.c.shelf == shelf
        connection.execute(facts.update().where(on_shelf).values(user_id=shelf.partition("/")[0]))
        ids = connection.scalars(sa.select(facts.c.id).where(on_shelf)).all()
        for start in range(0, len(ids), _FACTS_AT_A_TIME):
            held = sa.select(
                fact_terms.c.fact_id, sa.func.aggregate_strings(fact_terms.c.term, " ")
            )
            held = held.where(fact_terms.c.fact_id.in_(ids[start : start + _FACTS_AT_A_TIME]))
            if added := [
                posting
                for fact_id, terms in connection.execute(held.group_by(fact_terms.c.fact_id))
                for posting in _postings(shelf, fact_id, terms.split(" "))
            ]:
                connection.execute(fact_postings.insert(), added)
    op.create_index("ix_facts_user_id", "facts", ["user_id"])
    op.create_index("ix_fact_postings_fact_id", "fact_postings", ["fact_id"])
    op.drop_table("fact_terms")


def _postings(stored_shelf: str, fact_id: str, terms: list[str]) -> list[dict[str, object]]:
    """The index as this revision lays it out, whatever `fact_index` later becomes."""
    shelf = json.loads(f'"{stored_shelf}"')  # Text is stored with JSON's escapes.
    first = _hash(shelf) * _BUCKETS
    by_bucket = defaultdict(list)
    for term in terms:
        if len(terms) <= _BUCKETS:
            by_bucket[~_hash(f"{term} {shelf}")].append(term)
        else:
            by_bucket[first + crc32(term.encode()) % _BUCKETS].append(term)
    return [
        {"bucket": bucket, "fact_id": fact_id, "terms": f" {' '.join(held)} "}
        for bucket, held in sorted(by_bucket.items())
    ]


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:7])
