"""Formula columns: parsing, checking and computing them."""
