"""Readers of arrays."""
