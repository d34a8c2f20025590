"""The files that Newswatch reads and writes, one module a format."""
