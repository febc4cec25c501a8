"""Panels that judge the active model."""
