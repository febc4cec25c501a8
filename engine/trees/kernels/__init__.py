"""Compiled loops. They release the GIL and allocate nothing: callers pass every array in."""
