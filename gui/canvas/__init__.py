"""The tree diagram, on screen and in files."""
