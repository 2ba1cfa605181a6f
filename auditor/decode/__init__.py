"""From records to tensors, and the checks of their values."""
