"""Loads plug-ins as formats. A broken plug-in affects only its own format."""
