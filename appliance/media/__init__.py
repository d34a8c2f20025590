"""Media files through PyAV: their sound on one true timeline, their shots, clips and keyframes."""
