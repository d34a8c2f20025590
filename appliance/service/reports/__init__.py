"""Reports: stories and clips that a user has put in order, to mail, print or export."""
