"""Finds the text and images of held-out records inside other records."""
