"""The day's names and texts, as a graph that steers recognition with no retraining."""
