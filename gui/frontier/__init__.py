"""The model's regions over two columns."""
