"""What every model offers, and how probabilities become a class."""
