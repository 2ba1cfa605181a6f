"""The daemon, which runs scheduled audits and sends alerts."""
