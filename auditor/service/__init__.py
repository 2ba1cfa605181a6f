"""One audit from end to end, and the daemon that repeats it."""
