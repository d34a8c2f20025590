"""Story boundaries and events, measured in process.

usage: python -m benchmarks.stories MEASURE DATA
MEASURE: broadcasts  F1 of changes in real transcripts, as score.py counts it, for each half of the programmes
         synthetic   F1, kinds and delays on synthetic programmes of held-out items, source by source
         ablation    the same for text alone, refitting the model without each kind of text evidence
         events      B-cubed F1 on Wikipedia's current events, for each half of the dates
"""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np
from msgspec.structs import replace

from appliance.formats import cues
from appliance.stories import boundaries, events, sentences
from appliance.stories.boundaries import Passage, scores
from appliance.stories.sentences import Sentence
from appliance.timeline import Story, Timeline
from benchmarks import material
from benchmarks.score import f1, matches
from models.boundaries import crf, items, link_events, programmes, train
from models.boundaries.programmes import TEXT_ALONE, Programme, Source

KINDS = ("story", "filler", "advert")
SOURCES = {
    "text alone": TEXT_ALONE,
    "text and pauses": replace(TEXT_ALONE, pauses="telling"),
    "text, pauses and speakers": replace(TEXT_ALONE, pauses="telling", speakers="known"),
    "radio without jingles": Source(jingles=False, shots=False, repeats=False),
    "radio": Source(shots=False, repeats=False),
    "television without repeats": Source(repeats=False),
    "television": Source(),
    "television, even pauses": Source(pauses="even"),
    "television, garbled": Source(text="garbled"),
    "television, unpunctuated": Source(text="unpunctuated"),
    "captions in upper case": replace(TEXT_ALONE, text="capitals"),
}


def cut(timeline: Timeline) -> list[Passage]:
    return boundaries.step(boundaries.State(), timeline, final=True)[1]


def broadcasts(data: Path) -> Iterator[dict]:
    """Neither half is held out: docs/benchmarks/stories.md says how each was consulted."""
    for file in sorted(data.glob("text/broadcast-*.jsonl")):
        language, counts, spent, aired = file.stem[-2:], np.zeros((2, 3), int), 0.0, 0.0
        for number, programme in enumerate(material.records(file)):
            with tempfile.TemporaryDirectory() as folder:
                wanted = material.subtitles(programme, Path(folder, "programme.vtt"))
                timeline = cues.read(Path(folder, "programme.vtt"), language)
            began = time.process_time()
            passages = cut(timeline)
            spent, aired = spent + time.process_time() - began, aired + timeline.end / 1000
            changes = [(b.sentences[0].start / 1000, "advert" in (a.kind, b.kind)) for a, b in pairwise(passages)]
            adverts = sum(p.sentences[-1].end - p.sentences[0].start for p in passages if p.kind == "advert")
            free = language != "pt" and adverts <= 0.4 * timeline.end  # captioners leave most adverts unmarked
            charged = [start for start, advert in changes if not (advert and free)]
            hits = matches([start for start, _ in changes], wanted, 5)
            counts[number % 2] += hits, hits + len(charged) - matches(charged, wanted, 5), len(wanted)
        halves = {"even": counts[0], "odd": counts[1], "all": counts.sum(0)}
        yield {"language": language, "times_real_time": round(aired / spent)} | {
            name: [f1(*half), half.tolist()] for name, half in halves.items()
        }


def held_out(data: Path, source: Source, count: int = 24) -> Iterator[Programme]:
    stock = [item for item in (*items.scripted(), *items.borrowed(data)) if not item.fold]
    for seed in range(count):
        language = ("pt", "en", "pt", "en", "pt", "en", "es", "gl", "pt", "en", "ja", "pt")[seed % 12]
        own = [item for item in stock if item.language == language]
        scripts = [item for item in own if item.source == "scripts"]
        yield programmes.assemble(
            scripts + [item for item in own if item not in scripts][seed::48], source, 1000 + seed
        )


def judge(aired: Iterator[Programme], live: bool = False) -> dict:
    """Cuts within 2 s, but for those between two adverts; and the share of sentences whose kind is right."""
    counts, kinds, delays = np.zeros(3, int), Counter[tuple[str, str]](), []
    for timeline, truth in aired:
        passages, late = follow(timeline) if live else (cut(timeline), [])
        found = [b.sentences[0].start for a, b in pairwise(passages) if {a.kind, b.kind} != {"advert"}]
        wanted = [b.start for a, b in pairwise(truth) if {a.kind, b.kind} != {"advert"}]
        counts += matches(found, wanted, 2000), len(found), len(wanted)
        delays += late
        for passage in passages:
            for sentence in passage.sentences:
                kinds[[p.kind for p in truth if p.start <= sentence.start][-1], passage.kind] += 1
    right = {kind: round(kinds[kind, kind] / sum(kinds[kind, other] for other in KINDS), 3) for kind in KINDS}
    waits = {"delay_median_95_max": (np.percentile(delays, (50, 95, 100)) / 1000).round().tolist()} if live else {}
    return {"f1": f1(*counts), "counts": counts.tolist(), **right, **waits}


def follow(timeline: Timeline) -> tuple[list[Passage], list[int]]:
    """The passages as they come out live, each turn arriving when it ends, and how long after its end each came."""
    state, passages, delays, done = boundaries.State(), [], [], -(10**6)
    for now in range(0, timeline.end + 60_000, 1000):
        mark = min([now, *(turn.start for turn in timeline.turns if turn.end > now)])
        fields = ("segments", "turns", "shots", "repeats")
        part = {name: tuple(item for item in getattr(timeline, name) if done <= item.start < mark) for name in fields}
        state, ended = boundaries.step(state, Timeline(mark, **part))
        passages, delays, done = passages + ended, delays + [now - p.sentences[-1].end for p in ended], mark
    return passages, delays


def remembered(said: Sequence[Sentence]) -> np.ndarray:
    return train.embed([sentence.text for sentence in said])


def synthetic(data: Path) -> Iterator[dict]:
    with mock.patch.object(sentences, "embed", remembered):
        for name, source in SOURCES.items():
            yield {"source": name} | judge(held_out(data, source), live=name == "television")


def ablation(data: Path) -> Iterator[dict]:
    stock = [item for item in (*items.scripted(), *items.borrowed(data)) if item.fold]
    probes = train.fit_styles(stock)
    aired = train.schedule(stock, 24, lambda _: TEXT_ALONE)
    examples = [example for programme in aired for example in train.examples(programme, probes)]
    for group in ("nothing", "vectors", "words", "names", "phrase", "style"):
        fitted = crf.fit(examples, lambda name, group=group: not name.startswith(f"{group}."))
        weights = {table: np.array(list(rows.values())) for table, rows in fitted.items()}
        with (
            mock.patch.object(scores, "_weights", return_value=weights),
            mock.patch.object(scores, "REPETITION_WEIGHT", scores.REPETITION_WEIGHT * (group != "words")),
            mock.patch.object(sentences, "embed", remembered),
        ):
            yield {"without": group} | judge(held_out(data, TEXT_ALONE, 12))


def linked(stories: Sequence[Story]) -> list[int]:
    known: list[events.Event] = []
    numbers = []
    for story in stories:
        recent = [n for n, event in enumerate(known) if event.last >= story.start - events.MEMORY]
        found = events.link(story, [known[n] for n in recent])
        numbers.append(len(known) if found is None else recent[found])
        known[numbers[-1] : numbers[-1] + 1] = [
            events.begin(story) if found is None else events.extend(known[numbers[-1]], story)
        ]
    return numbers


def b_cubed(found: Sequence[int], wanted: Sequence[str]) -> list[float]:
    """F1, precision and recall."""
    both, ours, theirs = Counter(zip(found, wanted, strict=True)), Counter(found), Counter(wanted)
    precision = sum(n * n / ours[a] for (a, _), n in both.items()) / len(found)
    recall = sum(n * n / theirs[b] for (_, b), n in both.items()) / len(found)
    return [round(x, 3) for x in (2 * precision * recall / (precision + recall), precision, recall)]


def event_links(data: Path) -> Iterator[dict]:
    """The weights were fitted on the earlier half. Most events have one entry, so linking nothing scores well too."""
    earlier, later = link_events.halves(data)
    for name, half in (("earlier", earlier), ("later", later), ("all", earlier + later)):
        stories, wanted = zip(*half, strict=True)
        yield {
            "dates": name,
            "b_cubed": b_cubed(linked(stories), wanted),
            "unlinked": b_cubed(range(len(half)), wanted),
        }


if __name__ == "__main__":
    measure = {"broadcasts": broadcasts, "synthetic": synthetic, "ablation": ablation, "events": event_links}[
        sys.argv[1]
    ]
    for figures in measure(Path(sys.argv[2])):
        print(json.dumps(figures), flush=True)
