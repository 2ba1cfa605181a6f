"""The structure of sound and video files, checked without decoding. Each module's `check` raises Damage."""
