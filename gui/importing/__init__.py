"""Opening data files."""
