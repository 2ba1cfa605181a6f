"""Values, on the standard library alone."""
