"""The web pages: their views, addresses, templates and static files."""
