"""Alembic's entry point. The caller hands over a connection inside a transaction, so a migration is all or nothing."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
