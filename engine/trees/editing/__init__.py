"""Hand edits to a tree, and the figures behind the split editor."""
