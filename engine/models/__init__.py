"""Fitting and scoring every model other than the single tree."""
