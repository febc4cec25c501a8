"""The regression view."""
