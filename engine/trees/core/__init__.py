"""The tree type: its structure, splits, counts, settings and predictions."""
