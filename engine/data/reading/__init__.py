"""From a file, or pasted text, to a typed table."""
