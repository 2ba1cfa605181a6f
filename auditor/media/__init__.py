"""Images: bytes in, a description or damage out. No TensorFlow."""
