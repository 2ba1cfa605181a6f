"""Makes an observation of what the probe reports of a factory."""
