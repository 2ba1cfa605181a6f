"""One audit, and the workers that read for it."""
