"""How often a profile for a name is alerted when that name was not said, possible mentions included.

    python -m benchmarks.false_alerts DATA [--names 2000] [--transcripts DIR]

The names are people's, from the labelled sets in DATA/text. Each listens to other news text, in Portuguese and English,
which never spells it. Written text has no confidences, so it is tried twice: as sure, and with every word that the
dictionary lacks as doubtful, which is worse than a recogniser makes it. DIR holds results of `newswatch process`.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from appliance.config import Settings
from appliance.ops import upgrade
from appliance.timeline import Timeline, Turn, Word

WORDS_AN_HOUR, WORDS_A_STORY = 9000, 250
LABELLED = ("ner-uner-bosque-pt", "ner-uner-pud-en", "ner-uner-ewt-en", "ner-sli-gl")
WRITTEN = ("topics-press-2025-pt", "topics-sib200-pt", "topics-wikipedia-events-en", "topics-sib200-en")

Heard = list[tuple[str, list[Word]]]  # stories, each with its language


def records(data: Path, name: str) -> list[dict]:
    return [json.loads(line) for line in (data / "text" / f"{name}.jsonl").read_text("utf-8").splitlines()]


def texts(data: Path) -> Iterator[tuple[str, str]]:
    for name in WRITTEN:
        yield name[-2:], " ".join(record["text"].rstrip(".") + "." for record in records(data, name))
    yield "pt", " ".join(story["text"] for one in records(data, "broadcast-rtp-alert-pt") for story in one["stories"])
    yield "en", " ".join(cue["text"] for one in records(data, "broadcast-us-captions-en") for cue in one["cues"])


def written(data: Path, unknown_confidence: float) -> Heard:
    from appliance import dictionary

    def word(text: str, language: str) -> Word:
        bare = dictionary.fold(text.strip(".,;:!?\"'()«»“”"))
        return Word(text, 0, 1, unknown_confidence if bare.isalpha() and not dictionary.lookup(bare, language) else 1)

    split = [(language, [word(one, language) for one in text.split()]) for language, text in texts(data)]
    return [
        (code, words[at : at + WORDS_A_STORY]) for code, words in split for at in range(0, len(words), WORDS_A_STORY)
    ]


def recognised(folder: Path) -> Heard:
    results = [json.loads(path.read_text("utf-8"))["turns"] for path in sorted(folder.glob("*.json"))]
    return [
        (
            turns[0]["language"],
            [Word(word["text"], 0, 1, word["confidence"]) for turn in turns for word in turn["words"]],
        )
        for turns in results
    ]


def unsaid(data: Path, heard: Heard, count: int) -> list[str]:
    from appliance.service.search.analyser import spelling

    said = " ".join(f" {spelling(' '.join(word.text for word in words))} " for _, words in heard)
    entities = (entity for name in LABELLED for record in records(data, name) for entity in record["entities"])
    people = sorted({entity["text"] for entity in entities if entity["type"] == "PER" and entity["text"][0].isupper()})
    random.Random(1).shuffle(people)
    return [name for name in people if f" {spelling(name)} " not in said][:count]


def false_alerts(names: list[str], heard: Heard) -> Iterator[tuple[str, str]]:
    """For each, the name and what was taken for it."""
    from appliance.service.archive.models import Channel, Story
    from appliance.service.profiles import compiler
    from appliance.service.search import filters, indexer, matcher

    queries, by_cue = {name: filters.name(name) for name in names}, defaultdict(set)
    for name, query in queries.items():
        for cue in compiler.cues(query):
            by_cue[cue].add(name)
    for language, words in heard:
        story = Story(channel=Channel(name="news"), start=0, end=1, language=language)
        document = indexer.document(story, Timeline(turns=(Turn(0, 1, None, language, tuple(words)),)))
        for name in sorted({name for cue in document.cues & by_cue.keys() for name in by_cue[cue]}):
            for hit in matcher.hits(queries[name], document)[:1]:
                yield name, " ".join(document.tokens[hit.first : hit.end])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--names", type=int, default=2000)
    parser.add_argument("--transcripts", type=Path, metavar="DIR")
    parser.add_argument("--show", action="store_true", help="list the false alerts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        upgrade.start(Settings.model_validate({"data": scratch}))
        trials = {"text, sure": written(args.data, 1), "text, unknown words doubtful": written(args.data, 0.6)}
        trials |= {"recognised": recognised(args.transcripts)} if args.transcripts else {}
        names = unsaid(args.data, [*trials["text, sure"], *trials.get("recognised", ())], args.names)
        print(f"{len(names)} names, {sum(' ' not in name for name in names)} of one word")
        for label, heard in trials.items():
            hours = sum(len(words) for _, words in heard) / WORDS_AN_HOUR
            found = list(false_alerts(names, heard))
            rate, short = 1000 * len(found) / (hours * len(names)), sum(" " not in name for name, _ in found)
            print(f"{label}: {hours:.1f} h, {len(found)} false alerts ({short} for one word), {rate:.2f} in 1,000 h")
            if args.show:
                print(
                    "  "
                    + "; ".join(f"{name} ~ {text} ({found.count((name, text))})" for name, text in sorted(set(found)))
                )


if __name__ == "__main__":
    main()
