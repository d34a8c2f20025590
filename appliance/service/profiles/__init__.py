"""What subscribers want to hear of, and which stories are that."""
