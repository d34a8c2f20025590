"""A synthetic news bulletin in Portuguese, with its jingles and the truth about it. See README.md here."""

from pathlib import Path

BULLETIN = Path(__file__).with_name("bulletin.mp4")
BROADCAST = Path(__file__).with_name("bulletin.ts")  # the same, with teletext subtitles
JINGLES = Path(__file__).with_name("jingles")
TRUTH = Path(__file__).with_name("bulletin.truth.json")
