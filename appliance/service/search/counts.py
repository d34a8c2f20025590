"""How the stories that a search finds fall by channel, topic and name."""

from collections import Counter

import numpy as np
from pydantic import BaseModel, Field

from appliance.service.archive import thesaurus
from appliance.service.archive.models import CHANNELS, Channel, Story
from appliance.service.search import indexer
from appliance.service.search.index import Ids

SAMPLE = 500  # the latest stories, which are read for their topics and names
MOST_SHOWN = 10


class Count(BaseModel):
    value: str = Field(description="What the filter of the same name takes.")
    label: str
    stories: int


class Counts(BaseModel):
    channel: list[Count]
    topic: list[Count]
    name: list[Count]
    among: int = Field(description="Topics and names are counted among this many of the latest stories.")


def of(ids: Ids) -> Counts:
    by_channel = Counter(dict(enumerate(np.bincount(ids % CHANNELS).tolist())))
    channels = Channel.objects.in_bulk(+by_channel)
    terms = thesaurus.load()
    topics: Counter[str] = Counter()
    names: Counter[str] = Counter()
    for listed, entities in Story.objects.filter(pk__in=ids[:SAMPLE].tolist()).values_list("topics", "entities"):
        topics.update(indexer.main_topics(listed, terms.ancestors))
        names.update(list({entity["text"]: 0 for entity in entities if entity["type"] != "place"}))
    known = [(id, count) for id, count in topics.most_common() if id in terms]
    return Counts(
        channel=[
            Count(value=channels[id].name, label=str(channels[id]), stories=n) for id, n in (+by_channel).most_common()
        ],
        topic=[Count(value=id, label=thesaurus.label(id), stories=n) for id, n in known[:MOST_SHOWN]],
        name=[Count(value=name, label=name, stories=n) for name, n in names.most_common(MOST_SHOWN)],
        among=min(len(ids), SAMPLE),
    )
