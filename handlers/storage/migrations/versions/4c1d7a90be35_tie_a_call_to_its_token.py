"""Tie a call to its token"""

import sqlalchemy as sa
from alembic import op

revision = "4c1d7a90be35"
down_revision = "9e06801d3d69"


def upgrade() -> None:
    op.add_column("calls", sa.Column("token_id", sa.String(), server_default="", nullable=False))
