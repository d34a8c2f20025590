"""What it is about: story boundaries, topics, names, summaries and events."""
