"""The whole procedure that makes a tree: growing, pruning and choosing its size."""
