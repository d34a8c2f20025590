"""What is deleted, and when: recordings, clips, text and logs."""
