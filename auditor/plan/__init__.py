"""Turns a file listing into a plan: picks the layout, finds each file's type, and assigns splits."""
