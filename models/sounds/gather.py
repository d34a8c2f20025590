"""Collects the training recordings: python -m models.sounds.gather DATA BANKS [--debian /usr/share]

It needs braceexpand and mido. Recordings are stored as Opus, which keeps the banks near 50 MB.
"""

import argparse
import subprocess
import tempfile
import tomllib
from pathlib import Path

import av
import mido
import numpy as np
import soundfile
from braceexpand import braceexpand

from appliance.audio import pieces
from appliance.timeline import RATE, SAMPLES_A_MS, Audio, Floats
from models.sounds.music import DRUMS, PITCHES, PROGRAMS, SLOT

EXCERPT = 25
KILOBITS = 22


def decode(path: Path, seconds: int | None = None) -> Floats:
    """The whole file, or excerpts spread over it."""
    with av.open(str(path)) as media:
        length = (media.duration or 0) / av.time_base
        long = seconds is not None and length > seconds + EXCERPT
        parts = []
        for start in np.linspace(5, length - EXCERPT - 8, seconds // EXCERPT) if seconds and long else [0]:
            if start:
                media.seek(int(start * av.time_base))
            resampler, count = av.AudioResampler("flt", "mono", RATE), 0
            for frame in media.decode(audio=0):
                parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
                if long and (count := count + frame.samples) > EXCERPT * frame.sample_rate:
                    break
    return np.concatenate(parts)


def spoken(samples: Floats) -> Floats:
    """From the first word to the last, with long pauses taken out."""
    audio = Audio(0, samples[: len(samples) // SAMPLES_A_MS * SAMPLES_A_MS])
    keep = np.zeros(len(samples), bool)
    spans = [span for piece in pieces.step(pieces.State(), audio, final=True)[1] for span in piece.speech]
    for (start, end), (following, _) in zip(spans, [*spans[1:], (10**9, 0)], strict=False):
        keep[max(start - 60, 0) * SAMPLES_A_MS : (following if following - end < 1000 else end + 60) * SAMPLES_A_MS] = 1
    return samples[keep]


def notes(soundfont: Path) -> Floats:
    """Each General MIDI instrument at a few pitches, and then each drum, one to a slot."""
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=1_000_000)])
    played = [(0, program, pitch) for program in range(PROGRAMS) for pitch in PITCHES] + [(9, 0, key) for key in DRUMS]
    for channel, program, pitch in played:
        track.append(mido.Message("program_change", channel=channel, program=program))
        track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=100))
        track.append(mido.Message("control_change", channel=channel, control=120, time=SLOT * 1000 // RATE))  # all off
    with tempfile.TemporaryDirectory() as folder:
        mido.MidiFile(ticks_per_beat=1000, tracks=[track]).save(f"{folder}/notes.mid")
        options = ["-niq", "-R0", "-C0", "-g1", f"-r{RATE}", "-F", f"{folder}/notes.wav"]
        subprocess.run(["fluidsynth", *options, soundfont, f"{folder}/notes.mid"], check=True)
        return soundfile.read(f"{folder}/notes.wav", dtype="float32")[0].mean(1)


def store(path: Path, samples: Floats, kilobits: int = KILOBITS) -> None:
    samples = np.pad(samples, (0, max(3 * RATE // 2 - len(samples), 0)))  # libsndfile refuses a file of one page
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="ogg") as media:
        options = {
            "application": "lowdelay",
            "b": f"{kilobits}k",
            "compression_level": "5",
        }  # one coder for speech and music
        stream = media.add_stream("libopus", RATE, layout="mono", options=options)
        frame = av.AudioFrame.from_ndarray((samples * 0.7 / np.abs(samples).max())[None], "flt", "mono")
        frame.sample_rate = RATE
        media.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("banks", type=Path)
    parser.add_argument("--debian", type=Path, default=Path("/usr/share"))
    arguments = parser.parse_args()
    roots = {"data": arguments.data / "audio", "debian": arguments.debian}
    for bank, source in tomllib.loads(Path(__file__).with_name("sources.toml").read_text())["banks"].items():
        for place, root in roots.items():
            for pattern in source.get(place, []):
                paths = sorted(path for plain in braceexpand(pattern) for path in root.glob(plain))
                if not paths:
                    parser.error(f"{root} has no {pattern}")
                for path in paths:
                    target = arguments.banks / bank / ("+".join(path.relative_to(root).parts) + ".opus")
                    if not target.exists():
                        samples = decode(path, source.get("seconds"))
                        samples = spoken(samples) if bank in ("speech", "rough") else samples
                        if len(samples) > RATE // 4:
                            store(target, samples, source.get("kilobits", KILOBITS))
    store(arguments.banks / "notes.opus", notes(arguments.debian / "sounds/sf2/FluidR3_GM.sf2"))


if __name__ == "__main__":
    main()
