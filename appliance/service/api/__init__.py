"""All that a subscriber can do, as JSON under /api/v1/."""
