"""One module for each kind of destination. Given no alert, each makes a test message."""
