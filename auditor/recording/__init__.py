"""Applies the judge's rules to what is stored: open failures, baselines, incidents and messages."""
