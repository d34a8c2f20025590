"""What was aired, on channel time: the tables, and ways to read them."""
