"""Forests, and the stability of a tree."""
