"""Published sizes and example registries, installed as auditor.registry."""
