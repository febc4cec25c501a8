"""Models fitted by scikit-learn, and kept as plain numbers that score without it."""
