"""The rows that need no archive."""

import functools
from collections.abc import Iterator
from pathlib import Path

from appliance.formats import WRITERS
from benchmarks.features import making
from benchmarks.features.rows import Bench, Row, launch, newswatch
from tests import material


def start(bench: Bench) -> Iterator[Row]:
    """A command's start has no size, so the ratio shows the noise of the machine."""
    yield Row("--help", "", lambda: launch("--help"), 3)
    yield Row("process --help", "", lambda: launch("process", "--help"), 3)
    yield Row(
        "process", "3 s of speech", functools.partial(launch, "process", _sample(bench), "--out", bench.folder), 3
    )


def process(bench: Bench) -> Iterator[Row]:
    _process(bench, _sample(bench))
    seconds = 30 * bench.scale
    for name, picture in (("radio", None), ("SD MPEG-2", "sd"), ("HD H.264", "hd")):
        path = making.stream(bench.folder / "news.ts", seconds, picture, bench.shared)
        yield Row(name, f"{seconds} s", functools.partial(_process, bench, path))


def japanese(bench: Bench) -> Iterator[Row]:
    voice, seconds = material.HERE / "ja_female.opus", 6 * bench.scale
    _process(bench, making.looped(bench.folder / "ja.wav", voice, 1), "--language", "ja")
    path = making.looped(bench.folder / "ja.wav", voice, seconds)
    yield Row("process", f"{seconds} s", lambda: _process(bench, path, "--language", "ja"))


def transcript(bench: Bench) -> Iterator[Row]:
    _process(bench, making.subtitles(bench.folder / "news.vtt", 1))
    path = making.subtitles(bench.folder / "news.vtt", minutes := 30 * bench.scale)
    yield Row("subtitles", f"{minutes} min", lambda: _process(bench, path))
    words = [word.text for word in making.talk(4 * bench.scale).words]
    (text := bench.folder / "news.txt").write_text(" ".join(words), "utf-8")
    yield Row("text", f"{len(words):,} words", lambda: _process(bench, text))


def vocabulary(bench: Bench) -> Iterator[Row]:
    _process(bench, _sample(bench))
    (path := bench.folder / "names.txt").write_text("\n".join(making.names(count := 10_000 * bench.scale)), "utf-8")
    yield Row("load, and hear 3 s", f"{count:,} names", lambda: _process(bench, _sample(bench), "--vocabulary", path))


def thesaurus(bench: Bench) -> Iterator[Row]:
    _process(bench, text := making.subtitles(bench.folder / "item.vtt", 1))
    path = making.thesaurus(bench.folder / "topics.csv", count := 1000 * bench.scale)
    for name in ("import", "again, from the cache"):
        yield Row(name, f"{count:,} topics", lambda: _process(bench, text, "--thesaurus", path))


def export(bench: Bench) -> Iterator[Row]:
    timeline = making.talk(minutes := 30 * bench.scale)
    for name, (_, write) in WRITERS.items():
        write(making.talk(1), "news.ts")
        yield Row(name, f"{minutes} min", functools.partial(write, timeline, "news.ts"), 3)


GROUPS = (start, process, japanese, transcript, vocabulary, thesaurus, export)


@functools.cache
def _sample(bench: Bench) -> Path:
    return material.save(bench.folder / "sample.wav", material.speech("pt_male").samples[:48_000])


def _process(bench: Bench, path: Path, *options: object) -> None:
    newswatch("process", path, "--out", bench.folder / "out", *options)
