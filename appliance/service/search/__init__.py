"""One analyser and one query tree, for search, highlighting and profiles."""
