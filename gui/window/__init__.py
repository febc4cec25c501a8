"""The main window, and the commands and panels that features declare to it."""
