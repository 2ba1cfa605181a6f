"""What people use: commands, the Python API, the daemon, pages and messages."""
