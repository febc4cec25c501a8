"""The batch commands, one module each."""
