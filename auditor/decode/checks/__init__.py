"""What is observed of decoded records. No TensorFlow."""
