"""Transports for alerts."""
