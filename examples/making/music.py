"""The jingles: a brassy tune over chords, a bass and drums."""

import numpy as np

from .voices import RATE

BEAT = 0.22
# Each bar is a chord and four beats of the tune, as MIDI notes.
BARS = {
    "opening": [
        ((50, 57, 62), (74, 74, 81, 74)),
        ((46, 58, 65), (77, 79, 82, 77)),
        ((48, 55, 64), (79, 76, 84, 79)),
        ((45, 57, 64), (81, 85, 88, 85)),
        ((50, 57, 66), (86,)),
    ],
    "filler": [((55, 62, 67), (91, 86, 83, 79)), ((53, 60, 69), (77, 84, 89))],
    "closing": [
        ((51, 58, 67), (87, 82, 79, 82)),
        ((44, 56, 63), (84, 80, 75, 80)),
        ((46, 53, 62), (82, 77, 74, 70)),
        ((51, 58, 63), (75,)),
    ],
}


def jingle(kind: str) -> np.ndarray:
    bars, random = BARS[kind], np.random.default_rng(len(kind) + ord(kind[0]))
    sound = np.zeros(round((len(bars) * 4 * BEAT + 0.8) * RATE))

    def play(beat: float, samples: np.ndarray) -> None:
        room = sound[round(beat * BEAT * RATE) :][: len(samples)]
        room += samples[: len(room)]

    for number, (chord, tune) in enumerate(bars):
        for note in (chord[0] - 12, *chord):
            play(4 * number, 0.35 * _tone(note, decay=0.7))
        for beat, note in enumerate(tune):
            last = number == len(bars) - 1 and beat == len(tune) - 1
            play(4 * number + beat, _tone(note, decay=0.8 if last else 0.18))
            play(4 * number + beat, 0.25 * random.normal(size=RATE // 4) * np.exp(-np.arange(RATE // 4) / 500))
    sound[-RATE // 5 :] *= np.linspace(1, 0, RATE // 5)
    return (0.1 * sound / sound.std()).astype(np.float32)


def _tone(note: int, decay: float) -> np.ndarray:
    time, pitch = np.arange(2 * RATE) / RATE, 440 * 2 ** ((note - 69) / 12)
    partials = sum(np.sin(2 * np.pi * n * pitch * time) / n for n in range(1, 9) if n * pitch < RATE / 2.2)
    return partials * np.minimum(time / 0.01, 1) * np.exp(-time / decay)
