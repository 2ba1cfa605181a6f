"""Layouts: which files are the records, and what is promised of them."""
