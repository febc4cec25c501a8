"""Actions and money in the window."""
