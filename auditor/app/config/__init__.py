"""The registry, the catalog and the settings."""
