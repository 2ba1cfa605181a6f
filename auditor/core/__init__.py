"""Shared value types, which need only the standard library."""
