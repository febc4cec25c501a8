"""A model's regions over two columns."""
