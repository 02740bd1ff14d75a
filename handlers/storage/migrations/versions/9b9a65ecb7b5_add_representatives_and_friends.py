"""Add representatives and friends"""

import sqlalchemy as sa
from alembic import op

revision = "9b9a65ecb7b5"
down_revision = "cc132f0e2f43"


def upgrade() -> None:
    op.create_table(
        "friendships",
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("friend_id", sa.String(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["friend_id"], ["users.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "friend_id"),
    )
    op.create_table(
        "visitor_notes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("app", sa.String(), nullable=False),
        sa.Column("visitor_id", sa.String(), nullable=False),
        sa.Column("visitor_name", sa.String(), nullable=True),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_visitor_notes_created_at", "visitor_notes", ["created_at"])
    op.create_index("ix_visitor_notes_owner", "visitor_notes", ["user_id", "id"])
    op.create_index(
        "ix_visitor_notes_visitor", "visitor_notes", ["user_id", "visitor_id", "app", "id"]
    )
    op.add_column("consolidations", sa.Column("visitor_id", sa.String()))
    op.add_column("consolidations", sa.Column("visitor_name", sa.String()))
    op.add_column("facts", sa.Column("kind", sa.String(), server_default="other", nullable=False))
    op.add_column("notes", sa.Column("platform", sa.String()))
    op.add_column("sessions", sa.Column("visiting", sa.JSON()))
