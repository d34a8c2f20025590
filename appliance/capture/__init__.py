"""From a source to segments on disk: guide, schedule, recorders and retention. No Django and no inference."""
