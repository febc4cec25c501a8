"""Passes over all the rows of a table that is held only as a sample."""
