"""The window. Widgets show and ask; the engine computes."""
