"""Two formats for dataset-auditor."""
