"""Story boundaries and events, measured in process.

usage: python -m benchmarks.stories MEASURE DATA
MEASURE: broadcasts  F1 of changes in real transcripts and recordings, as score.py and real.py count it, with each
                     programme left out of the calibration in turn. A folder after DATA keeps the recordings' words
         calibrate   the same, and writes the weights that are fitted to all to models/boundaries/hindsight.toml
         synthetic   F1, kinds and delays on synthetic programmes of held-out items, source by source
         ablation    the same for text alone, refitting the model without each kind of text evidence
         events      B-cubed F1 on Wikipedia's current events, for each half of the dates
"""

import functools
import json
import pickle
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from unittest import mock

import numpy as np
from msgspec.structs import replace

from appliance import batch, intervals, pipeline
from appliance.formats import cues
from appliance.job import Job
from appliance.stories import boundaries, events, sentences
from appliance.stories.boundaries import Passage, calibration, hindsight, scores
from appliance.stories.boundaries.decoder import Draft
from appliance.stories.sentences import Sentence
from appliance.timeline import SAMPLES_A_MS, Story, Timeline, concatenate
from benchmarks import material, real
from benchmarks.score import f1, matches
from models.boundaries import crf, items, link_events, programmes, train
from models.boundaries.programmes import TEXT_ALONE, Programme, Source

UNCALIBRATED = dict.fromkeys(hindsight.shipped(), 0.0) | {"decoder": 2.0}
FIRMNESS = 1.0
IMPORTANCE = {"en": 0.1, "synthetic": 0.3}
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


def transcripts(data: Path) -> Iterator[tuple[str, Timeline, list[int]]]:
    for file in sorted(data.glob("text/broadcast-*.jsonl")):
        for number, programme in enumerate(material.records(file)):
            with tempfile.TemporaryDirectory() as folder:
                wanted = material.subtitles(programme, Path(folder, "programme.vtt"))
                timeline = cues.read(Path(folder, "programme.vtt"), file.stem[-2:])
            yield f"{file.stem[-2:]}-{number}", timeline, [round(1000 * change) for change in wanted]


def recordings(data: Path, cache: Path) -> Iterator[tuple[str, Timeline, list[int]]]:
    """Each is one story, and then all are joined."""
    paths = real.recordings(data)
    for path in paths:
        yield f"real-{path.stem}", heard(path, cache / f"real-{path.stem}.pk"), []
    sounds = [np.r_[material.load(path), material.pause(0.6)] for path in paths]
    joined = heard(material.save(cache / "joined.wav", sounds), cache / "joined.pk")
    yield "joined", joined, (np.cumsum([len(sound) for sound in sounds])[:-1] // SAMPLES_A_MS).tolist()


def simulated() -> Iterator[tuple[str, Timeline, list[int]]]:
    """No real newscast here has both voices and marked changes, so synthetic ones of held-out scripts stand in."""
    source = Source(pauses="even", jingles=False, shots=False, repeats=False)
    for seed in range(8):
        own = [item for item in items.scripted() if not item.fold and item.language == ("pt", "en")[seed % 2]]
        aired = (
            programmes.features(own, source, seed, 6) if seed > 5 else programmes.assemble(own, source, seed, True, 10)
        )
        changes = [b.start for a, b in pairwise(aired.passages) if {a.kind, b.kind} != {"advert"}]
        yield f"synthetic-{seed}", aired.timeline, changes


def heard(path: Path, kept: Path) -> Timeline:
    """What the index step is given, which is before any speaker is revised."""
    if not kept.exists():
        with mock.patch.object(pipeline, "index", side_effect=lambda state, *_: (state, [])) as index:
            batch.process(path, Job(("en",)))
        kept.write_bytes(pickle.dumps(concatenate([call.args[1] for call in index.call_args_list])))
    return pickle.loads(kept.read_bytes())


def labelled(name: str, timeline: Timeline, wanted: list[int]) -> calibration.Labelled:
    """Captioners leave most adverts unmarked, and miss or misplace many other changes; their marks count for less."""
    drafts = calibration.drafted(timeline)
    if not name.startswith("en"):
        return calibration.Labelled(drafts, wanted, [(0, timeline.end)], IMPORTANCE.get(name.split("-")[0], 1))
    adverts = [p.sentences for p in revised(drafts, UNCALIBRATED) if p.kind == "advert"]
    unmarked = intervals.merge((said[0].start - 1, said[-1].end + 3000) for said in adverts)
    return calibration.Labelled(drafts, wanted, intervals.gaps(unmarked, 0, timeline.end), IMPORTANCE["en"])


def revised(drafts: Sequence[Draft], weights: hindsight.Weights) -> list[Passage]:
    return hindsight.revise(hindsight.State(), drafts, weights)[1]


def counted(name: str, passages: Sequence[Passage], wanted: Sequence[int]) -> np.ndarray:
    """Changes right, found and wanted."""
    changes = [(b.sentences[0].start, "advert" in (a.kind, b.kind)) for a, b in pairwise(passages)]
    adverts = sum(p.sentences[-1].end - p.sentences[0].start for p in passages if p.kind == "advert")
    free = name.startswith("en") and adverts <= 0.4 * passages[-1].sentences[-1].end
    charged = [start for start, advert in changes if not (advert and free)]
    hits = matches([start for start, _ in changes], wanted, 5000)
    return np.array([hits, hits + len(charged) - matches(charged, wanted, 5000), len(wanted)])


def broadcasts(data: Path, cache: Path | None = None, write: bool = False) -> Iterator[dict]:
    """A recording is left out with the joined one, and that with them all."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = chain(transcripts(data), recordings(data, cache or Path(scratch)), simulated())
        aired = {name: labelled(name, *rest) for name, *rest in sources}
    first = calibration.fit(list(aired.values()), UNCALIBRATED, FIRMNESS)
    examples = {name: calibration.examples(programme, first) for name, programme in aired.items()}
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
    for name, programme in aired.items():
        others = [other for other in aired if other != name and {name[:4], other[:4]} != {"real", "join"}]
        weights = calibration.regress([one for other in others for one in examples[other]], UNCALIBRATED, FIRMNESS)
        counts[name.split("-")[0]] += counted(name, revised(programme.drafts, weights), programme.cuts)
    for name, found in counts.items():
        alone = {"stories_a_recording": round(1 + found[1] / len(real.recordings(data)), 2)}
        yield {"set": name} | ({"f1": f1(*found), "right_found_wanted": found.tolist()} if found[2] else alone)
    if write:
        weights = calibration.regress(list(chain(*examples.values())), UNCALIBRATED, FIRMNESS)
        comment = "Written by `python -m benchmarks.stories calibrate`. Log odds for a cut, in hindsight."
        hindsight.WEIGHTS.write_text(calibration.as_toml(weights, comment), "utf-8")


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
        delays += [now - passage.sentences[-1].end for passage in ended[-1:]]
        passages = [p for p in passages if not ended or p.sentences[0].start < ended[0].sentences[0].start] + ended
        done = mark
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
        fitted = train.adjusted(crf.fit(examples, lambda name, group=group: not name.startswith(f"{group}.")))
        weights = {
            table: np.array([row * (not name.startswith(f"{group}.")) for name, row in rows.items()])
            for table, rows in fitted.items()
        }
        with (
            mock.patch.object(scores, "_weights", return_value=weights),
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


MEASURES = {
    "broadcasts": broadcasts,
    "calibrate": functools.partial(broadcasts, write=True),
    "synthetic": synthetic,
    "ablation": ablation,
    "events": event_links,
}

if __name__ == "__main__":
    for figures in MEASURES[sys.argv[1]](*map(Path, sys.argv[2:])):
        print(json.dumps(figures), flush=True)
