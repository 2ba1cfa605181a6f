"""Readers of columnar tables."""
