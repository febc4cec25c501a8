"""Decision trees: the tree type, growing, pruning, editing and layout."""
