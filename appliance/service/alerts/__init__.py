"""Telling subscribers: by mail, digest, webhook and feed."""
