"""Alembic's entry point. `Database.migrate` holds the transaction and the lock."""

from alembic import context

from handlers.storage.tables import Text, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    render_item=lambda _kind, item, _context: "sa.String()" if isinstance(item, Text) else False,
)
context.run_migrations()
