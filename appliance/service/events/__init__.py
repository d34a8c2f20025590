"""Stories about the same event, across days, channels and languages."""
