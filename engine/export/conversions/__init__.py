"""From a column's recorded format to the expressions that turn its cells into values."""
