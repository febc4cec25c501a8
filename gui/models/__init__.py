"""The project's models, baselines and their comparison."""
