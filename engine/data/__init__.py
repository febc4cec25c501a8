"""Tables: reading them, the kinds and roles of their columns, and partitions of their rows."""
