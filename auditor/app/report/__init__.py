"""Results as text, JSON, JUnit, metrics and alert messages."""
