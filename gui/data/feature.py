"""The commands and panels of this folder."""

from gui.actions import Feature

FEATURE = Feature()
