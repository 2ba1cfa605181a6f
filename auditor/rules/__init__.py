"""Pure rules: findings, changes to a baseline, and when to notify."""
