"""What Hugging Face's `datasets` writes."""
