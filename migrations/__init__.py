"""Alembic migrations, installed as auditor.migrations."""
