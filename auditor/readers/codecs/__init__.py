"""Images, sound and video: bytes in, a description or damage out. No TensorFlow."""
