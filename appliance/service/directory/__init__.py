"""The people and organisations that editors keep, with their other names."""
