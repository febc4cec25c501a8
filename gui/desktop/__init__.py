"""Appearance, layout, help and quitting."""
