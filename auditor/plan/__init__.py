"""From a listing to a plan: claim, type, split."""
