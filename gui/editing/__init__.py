"""The selected node, and editing the tree by hand."""
