"""The live loop: from the tape, through the pipeline, into the archive and its alerts. And the live page."""
