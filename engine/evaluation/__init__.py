"""Judging models: metrics, curves, cross-validation and frontiers."""
