"""What was aired, on channel time, and the pages that play it."""
