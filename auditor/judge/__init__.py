"""From observations and expectations to findings. No I/O and no clock."""
