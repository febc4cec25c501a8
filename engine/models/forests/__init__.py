"""Random forests and extremely randomised trees, on the one grower."""
