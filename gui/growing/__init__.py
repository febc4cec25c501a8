"""The controls that grow and prune a tree."""
