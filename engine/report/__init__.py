"""The report on an analysis, as blocks that become HTML or PDF."""
