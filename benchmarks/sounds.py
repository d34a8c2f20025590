"""Sound classes, jingles and repeats, without recognition: python -m benchmarks.sounds DATA [PART...]

With --weights, the classes are measured only on the recordings that `train.py --hold-out` leaves out.
Times are processor time.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from appliance.audio import classifier, fingerprints, jingles, pieces, repeats, sounds
from appliance.timeline import RATE, Audio, Floats, Piece, Segment, Span, join
from benchmarks import material
from models.sounds.banks import held_out
from models.voices import station

EPOCH = 1_750_000_000_000
HOUR = 3_600_000
CHAIN = (*station.EQUALISER, *station.PHASE_ROTATOR, station.MULTIBAND, *station.CLIPPER)
AIRINGS = {  # the level of a voice over the jingle, the filters, and the bit rate of MP3
    "coded": (0, (), 32_000),
    "at 8 kbit/s": (0, (), 8_000),
    "whole chain": (0, CHAIN, 24_000),
    "whole chain, telephone band": (0, (*CHAIN, *station.TELEPHONE), 24_000),
    "whole chain, 2.5 % faster": (0, ("asetrate=16400", "aresample=16000", *CHAIN), 24_000),
    "4 % slower": (0, ("asetrate=15360",), 32_000),
    "3 % faster at the same pitch": (0, ("atempo=1.03",), 32_000),
    "voice as loud": (1, (), 32_000),
    "voice as loud, whole chain": (1, CHAIN, 24_000),
    "voice 6 dB louder": (2, (), 32_000),
    "voice 12 dB louder": (4, (), 32_000),
}
load = cache(material.load)


def audio(samples: Floats, start: int = 0) -> Audio:
    return Audio(start, samples[: len(samples) // 16 * 16].astype(np.float32))


def cut(samples: Floats) -> list[Piece]:
    return pieces.step(pieces.State(), audio(samples), final=True)[1]


def chopped(samples: Floats, start: int = 0) -> Iterator[Audio]:
    """Pieces of 7 s, where the voice detector is not needed."""
    return (audio(samples[at : at + 112_016], start + at // 16) for at in range(0, len(samples) - 15, 112_016))


def coded(samples: Floats, codec: str) -> Floats:
    return station.coded(samples, codec, 64_000, 48_000)


def clips(data: Path, kind: str, sets: str = "") -> list[Floats]:
    return [load(row["path"]) for row in material.rows(data, kind) if row["set"].startswith(sets)]


def covered(spans: list[Span], length: int) -> np.ndarray:
    marks = np.zeros(length // 160, bool)
    for start, end in spans:
        marks[start // 10 : end // 10] = True
    return marks


def classes(data: Path, layers: classifier.Layers) -> None:
    """The figures of `score.py show`, with each piece's background standing for its turn's."""
    right: dict[str, list[bool]] = {"speech": [], "sound": [], "background": []}
    confused: Counter[str] = Counter()
    found = Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        for seed in range(3):
            path, labels = material.show(data, seed, Path(name))
            known = {file.name: soundfile.read(file, dtype="f4")[0] for file in jingles.samples(Path(name, "jingles"))}
            parts = cut(soundfile.read(path)[0])
            heard = [sounds.classify(piece, layers) for piece in parts]
            segments = [segment for one in heard for segment in one.segments]
            prints = [fingerprints.take(piece) for piece in parts]
            segments = jingles.step(jingles.State(), prints, segments, jingles.load(known), final=True)[1].segments
            kinds, behind = np.full((2, len(labels)), "", "U8")
            for segment in segments:
                kinds[segment.start // 10 : segment.end // 10] = segment.kind
            for one in heard:
                if one.speech:
                    behind[one.speech[0][0] // 10 : one.speech[-1][1] // 10] = one.background
            kind, background = labels[:, 0], labels[:, 3]
            turns = (kind == "speech") & (behind != "")
            right["speech"] += list(((kinds == "speech") == (kind == "speech"))[kind != "gap"])
            right["sound"] += list((kinds == kind)[np.isin(kind, ("music", "noise", "silence"))])
            right["background"] += list((behind == background)[turns])
            confused.update(f"{a} as {b}" for a, b in zip(kind, kinds, strict=True) if a not in (b, "gap"))
            confused.update(f"over {a} as {b}" for a, b in zip(background[turns], behind[turns], strict=True) if a != b)
            wanted = np.flatnonzero((kind[1:] == "jingle") & (kind[:-1] != "jingle")) * 10
            for start in (segment.start for segment in segments if segment.kind == "jingle"):
                found["right" if np.abs(wanted - start).min() <= 200 else "false"] += 1
            found["wanted"] += len(wanted)
    print("bulletins, %:", {name: round(100 * float(np.mean(marks)), 2) for name, marks in right.items()}, dict(found))
    print("  seconds confused:", {pair: count / 100 for pair, count in confused.most_common(8)})


def losses(data: Path, layers: classifier.Layers) -> None:
    """Speech that never reaches the recogniser, and other sound that does."""
    rng, music, noise = random.Random(0), clips(data, "music"), clips(data, "noise")
    english = rng.sample(clips(data, "speech", "librispeech"), 30)
    for name, voices in (("English", english), ("Portuguese", clips(data, "speech", "gcompris")[:25])):
        clean = np.concatenate([np.r_[clip, material.pause(0.25)] for clip in voices])
        spoken = covered([span for piece in cut(clean) for span in piece.speech], len(clean))
        for over, beds, gain in (
            ("nothing", music, 0),
            ("music -6", music, 0.5),
            ("music 0", music, 1),
            ("noise -6", noise, 0.5),
        ):
            mixed = clean + gain * np.concatenate([material.bed(beds, len(clip) + 4000, rng) for clip in voices])
            heard = [sounds.classify(piece, layers).speech for piece in cut(mixed)]
            kept = covered([(spans[0][0], spans[-1][1]) for spans in heard if spans], len(clean))
            print(f"{name} over {over}: {100 * (spoken & ~kept).sum() / spoken.sum():.2f} % of speech lost")
    for row in [*material.rows(data, "music"), None]:
        samples = load(row["path"]) if row else np.concatenate(noise)
        parts = cut(samples)
        detected = covered([span for piece in parts for span in piece.speech], len(samples))
        kept = covered([span for piece in parts for span in sounds.classify(piece, layers).speech], len(samples))
        name = row["path"].stem[:40] if row else "noise"
        print(f"{name}, {len(samples) / RATE:.0f} s: {detected.sum() / 100} s detected, {kept.sum() / 100} s confirmed")


def spotted(samples: Floats, known: jingles.Jingles, spoken: bool) -> list[Segment]:
    parts = list(chopped(samples))
    segments = [Segment(part.start, part.end, "speech" if spoken else "music") for part in parts]
    timeline = jingles.step(jingles.State(), [fingerprints.take(part) for part in parts], segments, known, True)[1]
    return [segment for segment in join([timeline]).segments if segment.kind == "jingle"]


def find_jingles(data: Path, other: Path | None) -> None:
    """Three excerpts of each piece of music, all known at once from samples at 8 kHz. Each is aired twice."""
    rng, speech = random.Random(0), clips(data, "speech", "librispeech")
    music = [samples for samples in clips(data, "music") if len(samples) > 20 * RATE]
    kinds = (("opening", 4), ("filler", 10), ("closing", 16))
    excerpts = {f"{kind}{n}": x[at * RATE : (at + 3) * RATE] for n, x in enumerate(music) for kind, at in kinds}
    known = jingles.load({name: station.filtered(x, "aresample=8000") for name, x in excerpts.items()})
    for airing, (voice, filters, bit_rate) in AIRINGS.items():
        parts, wanted = [], []
        for name, excerpt in list(excerpts.items()) * 2:
            parts.append(rng.choice(speech)[: 3 * RATE])
            wanted.append((sum(map(len, parts)) / 16, name.rstrip("0123456789")))
            over = voice * material.bed(speech, len(excerpt), rng)
            parts.append((excerpt * 0.05 / excerpt.std() + over) * rng.uniform(0.2, 1.5) + 10 * material.pause(3))
            parts.append(np.zeros(rng.randrange(512)))
        aired = station.coded(station.filtered(np.concatenate(parts), *filters), "libmp3lame", bit_rate)
        found, pace = spotted(aired, known, voice > 0), len(aired) / sum(map(len, parts))
        right = sum(any(abs(s.start - at * pace) <= 200 and s.jingle == kind for s in found) for at, kind in wanted)
        print(f"jingles, {airing}: {right} of {len(wanted)}, {len(found) - right} false")
    seconds, false = 0.0, 0
    paths = [row["path"] for kind in ("speech", "noise") for row in material.rows(data, kind)]
    paths += sorted(data.glob("audio/real/*.mp3"))
    for path in paths + (sorted(path for path in other.rglob("*") if path.is_file()) if other else []):
        samples = material.load(path)
        seconds, false = seconds + len(samples) / RATE, false + len(spotted(samples, known, spoken=True))
    print(f"{false} false jingles in {seconds / 3600:.1f} hours of other sound, at the lower threshold")


def fill(week: repeats.FingerprintIndex, data: Path, hours: int) -> None:
    """With scraps of real peaks, shuffled and nudged, so that the keys are realistic but nothing repeats."""
    peaks = np.concatenate([fingerprints.take(audio(clip)).peaks for clip in clips(data, "speech", "cv6")])
    rng = np.random.default_rng(0)
    for start in range(EPOCH - (hours - 24) * HOUR, EPOCH + 24 * HOUR, HOUR):
        rows = (rng.integers(len(peaks) - 10, size=(HOUR // 320, 1)) + np.arange(10)).ravel()
        moved = peaks[rows] + rng.integers(3, size=(len(rows), 4), dtype=np.uint8)
        week.add(fingerprints.Fingerprints(start, start + HOUR, np.zeros(0), moved))


def find_repeats(data: Path, hours: int) -> None:
    """Reports of 15 s or so, aired again a day later among fresh ones that use the same beds."""
    rng, speech = random.Random(0), [x for x in clips(data, "speech", "librispeech") if len(x) > 5 * RATE]
    beds = [material.bed(clips(data, kind), 60 * RATE, rng) for kind in ("music", "noise") * 3]
    rng.shuffle(speech)

    def report(n: int) -> Floats:
        voice = np.r_[speech.pop(), material.pause(0.3), speech.pop()]
        return voice + (0, 0.25, 0.5, 0.5)[n % 4] * beds[n % len(beds)][: len(voice)]

    count = min(len(speech) // 4, 40)
    old, fresh = [report(n) for n in range(count)], [report(n) for n in range(count)]
    mixed = [x * rng.uniform(0.3, 1.5) for pair in zip(old, fresh, strict=True) for x in pair]
    mixed = [np.r_[x, np.zeros(rng.randrange(512))] for x in mixed]
    later, start = np.concatenate(mixed), EPOCH + 24 * HOUR
    later = coded(later + np.random.default_rng(0).normal(0, 5e-4, len(later)), "aac")
    prints = [fingerprints.take(part) for part in chopped(later, start)]
    edges = (start + np.cumsum([0, *map(len, mixed)]) // 16).tolist()
    with tempfile.TemporaryDirectory() as folder, repeats.FingerprintIndex(Path(folder, "week")) as week:
        fill(week, data, hours)
        for part in chopped(coded(np.concatenate([*old, *beds]), "mp2"), EPOCH):
            week.add(fingerprints.take(part))
        began = time.process_time()
        for one in prints:
            week.add(one)
        shares = np.array([sum(r.end - r.start for r in week.find(a, b)) / (b - a) for a, b in pairwise(edges)])
        cost = (time.process_time() - began) * 1000 / (len(later) / RATE)
        print(f"index of {hours} hours: {Path(folder, 'week').stat().st_size / 1e6:.0f} MB, {cost:.2f} ms a second")
    print(f"repeats: {(shares[::2] > 0.8).sum()} of {count} marked over 80 % (mean {shares[::2].mean():.1%})")
    print(f"  fresh reports: {(shares[1::2] > 0.2).sum()} marked over 20 % (most {shares[1::2].max():.1%})")


def speed(data: Path) -> None:
    parts = list(chopped(np.concatenate(clips(data, "speech", "librispeech")[:70])))
    seconds, began = parts[-1].end / 1000, 0.0

    def lap(name: str) -> None:
        nonlocal began
        if name:
            print(f"{name}: {(time.process_time() - began) * 1000 / seconds:.2f} ms a second")
        began = time.process_time()

    classifier.load()
    known = jingles.load({f"filler{n}": x[: 3 * RATE] for n, x in enumerate(clips(data, "music")[:4])})
    lap("")
    heard = [sounds.classify(Piece(part.start, part.samples, ((part.start, part.end),))) for part in parts]
    lap("classify")
    prints = [fingerprints.take(part) for part in parts]
    lap("fingerprints")
    state = jingles.State()
    for one, sound in zip(prints, heard, strict=True):
        state = jingles.step(state, [one], sound.segments, known)[0]
    lap("four jingles")


def left_out(data: Path, folder: Path) -> Path:
    """A data folder with only the recordings that `train.py --hold-out` has not heard."""
    header, *rows = (data / "audio/manifest.tsv").read_text("utf-8").splitlines()
    (folder / "audio").mkdir()
    for place in (data / "audio").glob("*/"):
        (folder / "audio" / place.name).symlink_to(place.resolve())
    kept = [row for row in rows if held_out(row.split("\t")[0]) or row.startswith("gcompris")]
    (folder / "audio/manifest.tsv").write_text("\n".join([header, *kept]), "utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["classes", "losses", "jingles", "repeats", "speed"])
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--other", type=Path, help="a folder of more recordings in which no jingle may be found")
    parser.add_argument("--hours", type=int, default=168, help="of other sound in the index of repeats")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        unheard = left_out(arguments.data, Path(folder)) if arguments.weights else arguments.data
        parts = {
            "classes": lambda: classes(unheard, classifier.load(arguments.weights)),
            "losses": lambda: losses(unheard, classifier.load(arguments.weights)),
            "jingles": lambda: find_jingles(arguments.data, arguments.other),
            "repeats": lambda: find_repeats(arguments.data, arguments.hours),
            "speed": lambda: speed(arguments.data),
        }
        for name in arguments.parts:
            parts[name]()


if __name__ == "__main__":
    main()
