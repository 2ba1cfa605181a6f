"""From bytes to records and faults, one module for each format."""
