"""From a path to a plan: splits, shards and what the metadata promises."""
