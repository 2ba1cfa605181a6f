"""Tasks, and the processes that run them."""
