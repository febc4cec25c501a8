"""The table, the roles of its columns, and the partition of its rows."""
