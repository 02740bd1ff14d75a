"""`python -m handlers.storage MESSAGE` writes the migration for a change to tables.py."""

import sys

import alembic.command
from sqlalchemy import create_engine

from handlers.storage.database import migrations

with create_engine("sqlite://").begin() as connection:
    alembic.command.upgrade(migrations(connection), "head")
    alembic.command.revision(migrations(connection), " ".join(sys.argv[1:]), autogenerate=True)
