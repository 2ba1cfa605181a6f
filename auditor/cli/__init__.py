"""The `auditor` command."""
