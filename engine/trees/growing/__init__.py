"""Greedy growing and the search for candidate splits."""
