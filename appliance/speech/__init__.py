"""What is said: recognisers, vocabulary and confidence."""
