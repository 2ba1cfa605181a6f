"""Medical scans. No value of a tag or a header's text leaves these readers, since it may name a patient."""
