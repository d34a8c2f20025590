"""The gathered recordings and all that is synthesised from them, as lists of clips."""

import multiprocessing
import re
from pathlib import Path

import numpy as np
import soundfile

from appliance.timeline import RATE, Floats
from models.sounds import music, noises, voices

_recorded: dict[str, list[Floats]] = {}  # the workers inherit it


def held_out(name: str) -> bool:
    """Whether a file is kept from the model that is measured: all of librosa and AMI, ESC-10's third fold,
    and two in three of the speakers that bulletins are assembled from."""
    if speaker := re.search(r"librispeech-(?:clean|other)\D+(\d+)", name):
        return int(speaker[1]) % 3 > 0
    return bool(re.search(r"librosa|ami-excerpts|esc10.*-3-", name))


def load(folder: Path, hold_out: bool, size: int) -> dict[str, list[Floats]]:
    """`size` is the number of clips that each synthesiser makes."""
    paths = [path for path in sorted(folder.rglob("*.opus")) if not (hold_out and held_out(path.name))]
    with multiprocessing.get_context("fork").Pool() as pool:
        for path, clip in zip(paths, pool.map(_read, paths, 4), strict=True):
            _recorded.setdefault(path.parent.name if path.parent != folder else "notes", []).append(clip)
    banks = {name: clips for name, clips in _recorded.items() if name != "notes"}
    with multiprocessing.get_context("fork").Pool() as pool:
        for made in pool.imap(_synthesise, range(size), 4):
            for name, clip in made.items():
                banks.setdefault(name, []).append(clip)
    return {name: [clip / clip.std() for clip in clips if clip.std() > 1e-6] for name, clips in banks.items()}


def _read(path: Path) -> Floats:
    samples = soundfile.read(path, dtype="float32")[0]
    audible = np.flatnonzero(np.abs(samples) > 0.01)
    return samples if path.stem == "notes" else samples[max(audible[0] - 800, 0) : audible[-1] + 1600]


def _synthesise(seed: int) -> dict[str, Floats]:
    rng = np.random.default_rng(seed)

    def any_of(clips: list[Floats]) -> Floats:
        return clips[rng.integers(len(clips))]

    made = {
        "composed": music.compose(rng, _recorded["notes"][0]),
        "invented": noises.invent(rng, _recorded["speech"]),
        "scattered": noises.scatter(rng, any_of(_recorded["noise"])[: noises.LENGTH]),
    }
    utterances = [clip for clip in _recorded["speech"] + _recorded["rough"] if len(clip) > 2.5 * RATE]
    if voice := voices.analyse(any_of(utterances)[: 10 * RATE]):
        made |= {"respoken": voices.speak(rng, voice), "singing": voices.sing(rng, voice)}
    return made
