"""The Windows installer, and Wine, under which Linux can build and try it."""
