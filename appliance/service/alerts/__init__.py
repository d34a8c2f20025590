"""Telling subscribers: by mail, digest, webhook and feed, and at their profiles' destinations."""
