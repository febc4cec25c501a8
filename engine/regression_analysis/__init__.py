"""A regression as a statistics package reports it: coefficients, tests and checks."""
