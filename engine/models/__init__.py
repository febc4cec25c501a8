"""The model protocol and every model other than the single tree."""
