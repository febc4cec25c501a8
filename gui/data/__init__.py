"""The data table and the columns' kinds and roles."""
