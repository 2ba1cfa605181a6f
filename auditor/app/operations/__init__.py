"""What commands, the API and the daemon ask for: an audit, the gate, discovery, acceptance."""
