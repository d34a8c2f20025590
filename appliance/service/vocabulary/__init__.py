"""What each channel listens for: the names and texts that the site knows, compiled into a graph."""
