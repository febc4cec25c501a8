"""Judging models: metrics, curves, cross-validation and comparison."""
