"""Records in a form that no format owns: blocks, columns, and their features."""
