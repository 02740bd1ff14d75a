"""Add signing secrets to keys"""

import sqlalchemy as sa
from alembic import op

revision = "cc132f0e2f43"
down_revision = "e5a9c07b3d12"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("signing_secret", sa.String()))
