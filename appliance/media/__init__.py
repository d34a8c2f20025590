"""Media files and streams: decoding, clips, keyframes and shot changes."""
