"""Recording channels: sources, guide, schedule and retention."""
