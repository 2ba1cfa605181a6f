"""Pure rules: findings, changes to a baseline, what is news."""
