"""The state of an analysis, its history and its file."""
