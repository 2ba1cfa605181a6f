"""What repeats audits unattended, and tells people."""
