"""How a recording or a channel is to be processed, with the site's own data."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from appliance.audio.jingles import Jingles
from appliance.audio.jingles import load as load_jingles
from appliance.audio.jingles import samples as jingle_samples
from appliance.media.decoding import sample
from appliance.speech.languages import base
from appliance.stories.indexing import Indexer
from appliance.timeline import Speaker


@dataclass(frozen=True)
class Job:
    """Loads its jingles and thesaurus once, so keep one for as long as they stay the same."""

    languages: tuple[str, ...] = ("pt",)
    vocabulary: Path | None = None  # names and phrases, one a line
    jingles: Path | None = None  # a folder of samples
    thesaurus: Path | None = None
    weights: Path | None = None  # from `newswatch train topics`
    voices: tuple[Speaker, ...] = ()  # known speakers, with their voiceprints
    gender: bool = True
    service: str | int | None = None  # of a multiplex
    track: str | int | None = None
    screen: bool = True  # whether text in the picture and subtitles are read
    calibration: Path | None = None  # from `newswatch train boundaries`

    @property
    def language(self) -> str:
        """The main language: a transcript is taken to be in it."""
        return base(self.languages[0])

    @cached_property
    def known_jingles(self) -> Jingles:
        paths = jingle_samples(self.jingles) if self.jingles else []
        return load_jingles({path.name: sample(path).samples for path in paths})

    @cached_property
    def indexer(self) -> Indexer:
        language = self.language if len(self.languages) == 1 else "auto"
        return Indexer(language, self.thesaurus, self.weights, self.calibration)
