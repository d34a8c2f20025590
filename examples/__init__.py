"""A synthetic news bulletin in Portuguese, with its jingles and the truth about it. See README.md here."""

from pathlib import Path

BULLETIN = Path(__file__).with_name("bulletin.mp4")
JINGLES = Path(__file__).with_name("jingles")
TRUTH = Path(__file__).with_name("bulletin.truth.json")
