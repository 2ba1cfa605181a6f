"""Files of tensors, and pickles. Nothing is ever unpickled."""
