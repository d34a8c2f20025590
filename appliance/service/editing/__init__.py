"""What editors do to the archive."""
