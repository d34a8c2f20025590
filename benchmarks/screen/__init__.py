"""Generated television, for measuring how the screen is read."""
