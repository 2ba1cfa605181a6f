"""Readers of files that are each one image, sound or video."""
