"""The installed command, and the build of a bundle that needs no Python."""
