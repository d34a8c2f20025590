"""Prints the weights of appliance.stories.events, fitted on the earlier half of Wikipedia's current events.

usage: python -m models.boundaries.link_events DATA
"""

import datetime
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from appliance.stories import events, names, sentences, summaries
from appliance.timeline import Story, Turn, Word
from models.boundaries import items


def halves(data: Path) -> list[list[tuple[Story, str]]]:
    """Each entry that names its event, as a story, in date order: the earlier dates and the later."""
    rows = [row for row in items.records(data, "topics-wikipedia-events-en") if row["story"]]
    rows.sort(key=lambda row: row["date"])
    middle = rows[len(rows) // 2]["date"]
    return [
        [(_story(row), row["story"][-1]) for row in rows if (row["date"] >= middle) == late] for late in (False, True)
    ]


def fit(entries: Sequence[tuple[Story, str]]) -> dict[str, float]:
    """Each story is compared with the nearest true events, as they stood on its day."""
    known: dict[str, events.Event] = {}
    pairs, same = [], []
    for story, name in entries:
        recent = [key for key, event in known.items() if event.last >= story.start - events.MEMORY]
        new = events.begin(story)
        for n in events.related(new.vector, np.array([known[key].vector for key in recent]), events.SHORTLIST, 0):
            pairs.append(events.compare(new, known[recent[n]]))
            same.append(recent[n] == name)
        known[name] = events.extend(known[name], story) if name in known else new
    model = LogisticRegression(C=30, fit_intercept=False, max_iter=1000).fit(
        [list(pair.values()) for pair in pairs], same
    )
    return dict(zip(pairs[0], model.coef_[0].round(2).tolist(), strict=True))


def _story(row: dict) -> Story:
    at = round(datetime.datetime.fromisoformat(f"{row['date']}T12Z").timestamp() * 1000)
    said = sentences.split([Turn(at, at, None, "en", tuple(Word(word, at, at) for word in row["text"].split()))])
    title, summary, vector = summaries.summarise(said, sentences.embed(said))
    return Story(at, at, "story", title, summary, (), names.find(row["text"], "en"), tuple(vector.tolist()))


if __name__ == "__main__":
    print(fit(halves(Path(sys.argv[1]))[0]))
