"""Shards with an index, and token files."""
