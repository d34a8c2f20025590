"""Changing the channels from afar: the pages and the API over their versions."""
