"""From a source to segments on disk: guide, schedule and recorders. No Django and no inference."""
