"""Every feature, timed at a usual size and at ten times that."""
