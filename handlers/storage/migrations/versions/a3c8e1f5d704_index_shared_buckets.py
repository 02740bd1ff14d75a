"""On PostgreSQL, index the terms in shared buckets."""

from alembic import op

revision = "a3c8e1f5d704"
down_revision = "cd00740dbd32"

# The terms of a bucket share 1,024 keys, which keeps the index small.
# A bucket's last six bits are its place on the shelf, so the hash goes above them.
_KEYS = """
CREATE FUNCTION posting_keys(bucket bigint, terms text) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_agg(bucket # ((hashtext(term) & 1023) << 6))
    FROM unnest(string_to_array(btrim(terms), ' ')) AS term
$$
"""


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    op.execute(_KEYS)
    for table in ("fact_postings", "passage_postings"):
        # With fastupdate, each term of a search would read all the recent rows of every shelf.
        op.execute(
            f"CREATE INDEX ix_{table}_keys ON {table} USING gin (posting_keys(bucket, terms))"
            " WITH (fastupdate = off) WHERE bucket >= 0"
        )
