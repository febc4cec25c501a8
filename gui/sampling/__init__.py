"""What a table that is held only as a sample adds to the window."""
