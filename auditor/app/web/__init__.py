"""The dashboard and the HTTP API. Reads the database, never a dataset."""
