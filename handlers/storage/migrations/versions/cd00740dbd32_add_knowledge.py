"""Add knowledge"""

import sqlalchemy as sa
from alembic import op

revision = "cd00740dbd32"
down_revision = "d578f548dae4"


def upgrade() -> None:
    op.create_table(
        "documents",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("is_whole", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "passages",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("document_id", sa.String(), nullable=False),
        sa.Column("shelf", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "passage_postings",
        sa.Column("bucket", sa.BigInteger(), nullable=False),
        sa.Column("passage_id", sa.String(), nullable=False),
        sa.Column("terms", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["passage_id"], ["passages.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("bucket", "passage_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_documents_unfinished", "documents", ["is_whole", "created_at"])
    op.create_index("ix_documents_user_id", "documents", ["user_id"])
    op.create_index("ix_passages_document_id", "passages", ["document_id"])
    op.create_index("ix_passages_shelf", "passages", ["shelf"])
    op.create_index("ix_passage_postings_passage_id", "passage_postings", ["passage_id"])
