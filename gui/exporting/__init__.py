"""The model as text, the report, scoring and what-if."""
