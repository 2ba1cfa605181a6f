"""Readers of files with named members."""
