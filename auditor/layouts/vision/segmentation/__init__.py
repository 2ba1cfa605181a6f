"""Images in one tree, and their masks in another."""
