"""The example bulletin's sound under other layouts, for what is made of straps: titles, and speakers' names."""

import json
import random
from collections import Counter

from appliance.intervals import overlap
from appliance.screen import likeness
from appliance.timeline import Timeline
from benchmarks.screen.clips import TEXTS, texts
from benchmarks.screen.programmes import Script, Strap
from examples import TRUTH

BULLETIN = json.loads(TRUTH.read_text("utf-8"))
STORIES = [story for story in BULLETIN["stories"] if story["kind"] == "story"]
SHOWN = ["Rui Falcato\nMinistro das Finanças", "Teresa Bulhão\nDiretora-geral da Saúde", "Nuno Gaspar"]


def script(number: int, part: str) -> tuple[Script, dict[str, str]]:
    """With the name that each strapped voice should get. Three people are named while a reporter narrates."""
    dice = random.Random(number)
    straps, names = [], {}
    for story in STORIES:
        start = story["start"] + dice.uniform(0, 4)
        end = dice.choice([story["end"], min(start + dice.uniform(6, 12), story["end"])])
        straps.append(Strap(start, end, "headline", story["title"]))
    people = iter(dice.sample(texts("pt", part, "names"), 4))
    shown = iter(SHOWN)
    cuts = [shot["start"] for shot in BULLETIN["shots"]]
    for turn in BULLETIN["turns"]:
        start = turn["start"] + dice.uniform(0.3, 1.5)
        if turn["speaker"].startswith("guest"):
            text = next(people).replace("|", "\n")
            names[turn["speaker"]] = text.partition("\n")[0]
            straps.append(Strap(start, min(start + dice.uniform(3.5, 6), turn["end"] + 0.3), "name", text))
        elif (
            turn["speaker"].startswith("reporter") and turn["end"] - turn["start"] > 12 and (text := next(shown, None))
        ):
            cuts.append(turn["start"] + 6)
            straps.append(Strap(start + 6, start + 10, "name", text))
    words = TEXTS["pt"]
    ticker = texts("pt", part, "ticker")
    return Script(BULLETIN["duration"], sorted(cuts), sorted(straps), ticker, words["flag"], words["banner"]), names


def score(result: Timeline, names: dict[str, str]) -> Counter[str]:
    counts = Counter({"stories": len(STORIES), "strapped": len(names)})
    for story in STORIES:
        found = max(
            result.stories, key=lambda one: overlap(one, round(1000 * story["start"]), round(1000 * story["end"]))
        )
        counts["titled"] += found.title.casefold() == story["title"].casefold()
        counts["titled exactly"] += found.title == story["title"]
    for speaker in result.speakers:
        if speaker.name:
            speech = Counter[str]()
            for true in BULLETIN["turns"]:
                since, until = round(1000 * true["start"]), round(1000 * true["end"])
                speech[true["speaker"]] += sum(
                    overlap(t, since, until) for t in result.turns if t.speaker == speaker.id
                )
            is_right = likeness.same(speaker.name, names.get(speech.most_common(1)[0][0], ""))
            counts["named" if is_right else "named wrongly"] += 1
    return counts
