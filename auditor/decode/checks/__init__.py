"""Checks and statistics of decoded records. No TensorFlow."""
