"""Images with classes or labels."""
