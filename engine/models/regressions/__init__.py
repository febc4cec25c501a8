"""Linear, logistic, multinomial, ordinal, Poisson and Cox regression."""
