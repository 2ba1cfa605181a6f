"""One audit from end to end, the gate, and discovery."""
