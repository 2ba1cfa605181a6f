"""Arrays in several files."""
