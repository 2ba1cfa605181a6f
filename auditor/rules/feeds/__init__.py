"""The rules for data that comes day by day, or hour by hour."""
