"""Listing and reading files, local or remote. Nothing here can write."""
