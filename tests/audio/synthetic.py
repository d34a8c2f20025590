"""Music and noise for tests. They share no code with the synthesisers that the classifier was trained on."""

import io

import av
import numpy as np

from appliance.timeline import RATE, SAMPLES_A_MS, Audio

LEVEL = 0.05
MAJOR = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])


def levelled(samples):
    return (samples * LEVEL / samples.std()).astype(np.float32)


def tune(seconds, seed=0):
    """A plucked melody over chords and a drum, which never goes round."""
    rng, beat = np.random.default_rng(seed), RATE // 4
    whole, times = np.zeros((seconds + 1) * RATE), np.arange(RATE) / RATE
    key, tones = rng.uniform(180, 260), {}
    for n in range(seconds * 4):
        root = rng.integers(5)
        for step in [MAJOR[rng.integers(10)] + 12, *(MAJOR[root : root + 5 : 2] if n % 2 == 0 else [])]:
            if step not in tones:
                phase = 2 * np.pi * key * 2 ** (step / 12) * times
                tones[step] = sum(np.sin(k * phase) / k * np.exp(-times * (4 + k / 2)) for k in range(1, 7))
            whole[n * beat :][:RATE] += tones[step] * rng.uniform(0.5, 1)
        whole[n * beat :][:800] += rng.normal(0, 0.4, 800) * np.exp(-np.arange(800) / 150)
    return levelled(whole[: seconds * RATE])


def song(seconds, seed=0):
    """A formant-synthesised voice that holds a vowel on each note, over the tune."""
    rng, vowels = (
        np.random.default_rng(seed),
        [(800, 1200, 2800), (450, 1900, 2600), (320, 2300, 3000), (480, 850, 2700)],
    )
    notes = []
    while sum(map(len, notes)) < seconds * RATE:
        times = np.arange(rng.choice([1, 1, 2, 3]) * RATE // 3) / RATE
        onset = np.exp(-times / 0.05)
        pitch = 165 * 2 ** (MAJOR[rng.integers(6)] / 12) * (1 - 0.06 * onset + 0.012 * np.sin(2 * np.pi * 5.5 * times))
        phase, note = 2 * np.pi * np.cumsum(pitch) / RATE, 0
        formants = [
            hertz + (start - hertz) * onset
            for hertz, start in zip(vowels[rng.integers(4)], (250, 1600, 2500), strict=True)
        ]
        for k in range(1, 17):
            note += np.sin(k * phase) / k * sum(1 / (1 + ((k * pitch - formant) / 110) ** 2) for formant in formants)
        note = levelled(note) * np.minimum(np.minimum(times, times[::-1]) / 0.04, 1)
        notes += [np.diff(rng.normal(0, 0.006, rng.choice([2, 1200]))), note]
    return levelled(np.concatenate(notes)[: seconds * RATE] + 0.3 * tune(seconds, seed))


def pink(seconds, seed=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=round(seconds * RATE)))
    return levelled(np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 20 * seconds)))


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def coded(samples, codec):
    """Through MP2 or AAC at 64 kbit/s, which delays it by 10 or 21 ms."""
    file = io.BytesIO()
    with av.open(file, "w", format={"mp2": "mp2", "aac": "adts"}[codec]) as media:
        stream = media.add_stream(codec, 48_000, layout="mono", bit_rate=64_000, options={"aac_coder": "fast"})
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = RATE
        media.mux(stream.encode(frame) + stream.encode(None))
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(file.getvalue())) as media:
        return np.concatenate([p.to_ndarray()[0] for frame in media.decode(audio=0) for p in resampler.resample(frame)])


def chopped(samples, start=0, length=4321):
    """As consecutive stretches of `length` ms."""
    samples, size = samples[: len(samples) // SAMPLES_A_MS * SAMPLES_A_MS].astype(np.float32), length * SAMPLES_A_MS
    return [Audio(start + at // SAMPLES_A_MS, samples[at : at + size]) for at in range(0, len(samples), size)]
