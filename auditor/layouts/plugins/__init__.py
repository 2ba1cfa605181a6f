"""Loads plug-ins, and makes formats of them. Whatever one does wrong costs only its own format."""
