"""What rows show at the nodes of a finished tree: rates, drift and stability."""
