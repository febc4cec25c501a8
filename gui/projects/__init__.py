"""Saving, opening, autosave and the history."""
