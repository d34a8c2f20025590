"""Random compositions, played on notes sampled from a General MIDI soundfont."""

import numpy as np

from appliance.timeline import RATE, Floats

PROGRAMS = 120  # the last eight are sound effects
PITCHES = (40, 53, 65, 77)
DRUMS = range(35, 82)
SLOT = 8 * RATE // 5
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 3, 5, 7, 9, 10), (0, 3, 5, 7, 10), (0, 2, 4, 7, 9))
# Pianos, guitars, strings, choirs, brass and winds fill most real records, so they come up more often.
COMMON = (0, 0, 0, 1, 3, 4, 21, 24, 25, 27, 29, 30, 40, 41, 42, 45, 48, 49, 52, 53, 54, 56, 57, 61, 65, 66, 68, 71, 73)


def pitch_of(degree: int, scale: tuple[int, ...]) -> int:
    """In semitones above the key."""
    return 12 * (degree // len(scale)) + scale[degree % len(scale)]


def compose(rng: np.random.Generator, notes: Floats, seconds: int = 16) -> Floats:
    """A solo, a band or anything between: melodies, chords, a bass and drums."""
    slots = notes[: len(notes) // SLOT * SLOT].reshape(-1, SLOT)
    scale, key, beat = SCALES[rng.integers(len(SCALES))], rng.uniform(50, 62), 60 / rng.uniform(55, 180)
    bar, roots, looseness = int(rng.choice([3, 4, 4, 4])), rng.integers(0, 7, 64), rng.choice([0, 0.008, 0.02])
    parts = [part for part in ("melody", "melody", "chords", "arpeggio", "bass", "drums") if rng.random() < 0.5]
    whole, electronic = np.zeros(seconds * RATE, np.float32), rng.random() < 0.15
    for part in parts or ["melody"]:
        if part == "drums":
            played = _drums(rng, slots[PROGRAMS * len(PITCHES) :], beat, bar, seconds)
        else:
            program = int(rng.choice(COMMON) if rng.random() < 0.5 else rng.integers(PROGRAMS))
            program = int(rng.integers(32, 40)) if part == "bass" and rng.random() < 0.7 else program
            instrument = _synthesiser(rng) if electronic else slots[program * len(PITCHES) :]
            played = _part(rng, part, instrument, scale, key, beat, roots.repeat(bar), seconds)
        track = np.zeros(len(whole) + 8 * RATE, np.float32)
        for time, sound in played:
            at = int(abs(time + rng.normal(0, looseness)) * RATE)
            track[at : at + len(sound)] += sound * rng.uniform(0.55, 1)
        whole += track[: len(whole)] * rng.uniform(0.3, 1) / (track.std() + 1e-6)
    return whole


def _synthesiser(rng: np.random.Generator) -> Floats:
    """Pure tones, which would otherwise be heard only from alarms and birds."""
    times = np.arange(SLOT, dtype=np.float32) / RATE
    harmonics = np.arange(1, rng.choice([2, 4, 9]), rng.choice([1, 1, 2]), dtype=np.float32)[:, None]
    decays = np.exp(-times * rng.choice([0, 2, 5, 10]) * harmonics**0.4) * np.minimum(
        times / rng.choice([0.002, 0.05]), 1
    )
    levels = decays / harmonics ** rng.uniform(0.5, 2)
    hertz = [440 * 2 ** ((pitch - 69) / 12) for pitch in PITCHES]
    return np.array([(np.sin(2 * np.pi * one * harmonics * times) * levels).sum(0) for one in hertz])


def _part(
    rng: np.random.Generator,
    part: str,
    instrument: Floats,
    scale: tuple[int, ...],
    key: float,
    beat: float,
    roots: np.ndarray,
    seconds: int,
) -> list[tuple[float, Floats]]:
    lengths = {
        "melody": [0.25, 0.5, 0.5, 1, 1, 2],
        "chords": [0.5, 1, 2, 4],
        "arpeggio": [0.25, 0.5],
        "bass": [0.5, 1, 2],
    }
    rhythm = rng.choice(lengths[part], rng.integers(1, 9))
    key += -19 if part == "bass" else 12 * rng.integers(0, 3 if part == "melody" else 2)
    held, vibrato = rng.choice([0.5, 0.9, 1, 1, 2.5]), rng.choice([0, 0, 0.01, 0.025]) * (part == "melody")
    played, time, degree = [], 0.0, 0
    for count in range(1000):
        if time >= seconds:
            break
        root, length = roots[int(time / beat)], rhythm[count % len(rhythm)] * beat
        degree = int(np.clip(degree + rng.integers(-2, 3), -4, 8))
        degrees = {"melody": [degree], "chords": root + np.arange(0, 6, 2), "arpeggio": [root + 2 * (count % 4)]}
        for chosen in degrees.get(part, [root]) if rng.random() > 0.1 else []:
            played.append((time, _note(instrument, key + pitch_of(chosen, scale), min(length * held, 4), vibrato)))
        time += length
    return played


def _note(instrument: Floats, pitch: float, seconds: float, vibrato: float) -> Floats:
    nearest = int(np.abs(np.subtract(PITCHES, pitch)).argmin())
    speed, usable = 2 ** ((pitch - PITCHES[nearest]) / 12), SLOT - 400
    times = np.arange(min((seconds + 0.06) * RATE, usable / speed))
    places = np.cumsum(speed * (1 + vibrato * np.sin(times * (2 * np.pi * 5.7 / RATE))))
    release = np.minimum(times[::-1] / (0.06 * RATE), 1)
    return (np.interp(places, np.arange(usable), instrument[nearest, :usable]) * release).astype(np.float32)


def _drums(rng: np.random.Generator, kit: Floats, beat: float, bar: int, seconds: int) -> list[tuple[float, Floats]]:
    played = []
    for drum in (rng.integers(2), rng.choice([3, 4, 5]), 7, *rng.integers(len(DRUMS), size=rng.integers(3))):
        hits = np.flatnonzero(rng.random(4 * bar) < np.resize([0.6, 0.1, 0.35, 0.1], 4 * bar) * (1 + (drum == 7))) / 4
        times = (np.arange(0, seconds / beat, bar)[:, None] + hits).ravel() * beat
        played += [(time, kit[drum, :RATE]) for time in times if time < seconds]
    return played
