"""CIFAR-10 and CIFAR-100, as Python or binary batches."""
