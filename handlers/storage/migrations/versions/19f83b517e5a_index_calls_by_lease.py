"""Index calls by the end of their lease, since ended calls keep their rows."""

from alembic import op

revision = "19f83b517e5a"
down_revision = "a3c8e1f5d704"


def upgrade() -> None:
    op.create_index("ix_calls_lease", "calls", ["lease_until"])
