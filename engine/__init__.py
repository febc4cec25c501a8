"""Everything that Treewright computes. Nothing in here imports Qt."""
