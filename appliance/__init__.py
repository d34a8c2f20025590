"""Newswatch: broadcast news in, indexed stories and alerts out."""
