"""Readers of whole training examples."""
