"""A synthetic year of archive and its subscribers, written straight into the tables.

Words follow Zipf's law over 60,000 forms, so the commonest are in every story. Vectors are random.
Import this after `upgrade.start`.
"""

import itertools
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import connection, transaction

from appliance import wire
from appliance.service import bulk, clock
from appliance.service.accounts.models import User
from appliance.service.archive import thesaurus, transcripts
from appliance.service.archive.models import CHANNELS, Programme, Speaker, Story, Turn
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Key, Profile
from appliance.service.publishing import storing
from appliance.service.search import analyser
from appliance.service.search.analyser import facet
from appliance.service.search.models import Entry, Meaning
from appliance.stories import places
from appliance.timeline import Word

COMMON = "de a o que e do da em um para com não uma os no se na por mais as governo ministro ano país hoje".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
PLACES = ["Lisboa", "Porto", "Ovar", "Faro", "Braga", "Coimbra", "Madrid", "Paris", "Londres", "Tóquio"]
STATIONS, DAYS, PASSAGE, PACE = 20, 365, 125, 400  # a story is two passages: 250 words in 100 s
BATCH = 5000


class Synthetic:
    def __init__(self) -> None:
        self.random = random.Random(1)
        self.words = COMMON + [self._coin() for _ in range(60_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.names = [f"{self._coin()} {self._coin()}".title() for _ in range(5000)]
        self.thesaurus = thesaurus.load()
        self.topics = list(self.thesaurus)
        self.within = {place: places.within(places.lookup(place)[0]) for place in PLACES}

    def text(self, count: int) -> list[str]:
        return self.random.choices(self.words, cum_weights=self.weights, k=count)

    def name(self) -> str:
        return self.names[int(len(self.names) ** self.random.random()) - 1]

    def indexing(self) -> tuple[list[dict], list[dict]]:
        chosen = self.random.sample(self.topics, 2)
        ids = dict.fromkeys(id for topic in chosen for id in (topic, *self.thesaurus.ancestors(topic)))
        place = self.random.choice(PLACES)
        entities = [{"text": self.name(), "type": "person"} for _ in range(3)]
        entities.append({"text": place, "type": "place", "within": self.within[place]})
        return [{"id": id, "label": id, "score": 0.8} for id in ids], entities

    def wishes(self) -> dict:
        """Most profiles are narrow, and one in twenty asks for a whole top-level topic."""
        word = self.words[int(200 * 300 ** self.random.random())]
        return self.random.choices(
            [
                {"topics": self.random.sample(self.topics, 2)},
                {"topics": [self.random.choice(self.thesaurus.children())]},
                {"text": word},
                {"text": " ".join([*self.text(2), word])},
                {"names": [self.random.choice(self.names)]},
                {"topics": [self.random.choice(self.topics)], "places": ["Portugal"], "exclude": word},
            ],
            weights=[25, 5, 25, 10, 25, 10],
        )[0]

    def _coin(self) -> str:
        return "".join(self.random.choices(SYLLABLES, k=self.random.randint(3, 4)))


@contextmanager
def _indexed_afterwards() -> Iterator[None]:
    """PostgreSQL builds a GIN index in one go much faster than it grows one."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_get_indexdef('search_words'::regclass)")
        (definition,) = cursor.fetchone()
        cursor.execute("DROP INDEX search_words; SET CONSTRAINTS ALL IMMEDIATE")
        yield
        cursor.execute(f"SET LOCAL maintenance_work_mem = '512MB'; {definition}")


@transaction.atomic
@_indexed_afterwards()
def load_stories(made: Synthetic, count: int) -> None:
    channels = [storing.channel(f"channel{n}") for n in range(STATIONS)]
    for channel in channels:
        Speaker.objects.bulk_create(
            Speaker(channel=channel, run="r", label=f"S{n}", name=made.names[n]) for n in range(2)
        )
    passages = []
    for _ in range(max(count // 10, 10)):
        texts = made.text(PASSAGE)
        words = (Word(text, n * PACE, (n + 1) * PACE) for n, text in enumerate(texts))
        terms = " ".join(analyser.terms(text, "pt")[0] for text in texts)
        passages.append((transcripts.pack(words, 0), terms, " ".join(texts[:10]), " ".join(texts[:45])))
    a_day, half = -(-count // (STATIONS * DAYS)), PASSAGE * PACE
    first = (clock.now() // clock.DAY - -(-count // (STATIONS * a_day))) * clock.DAY + 19 * clock.HOUR
    vectors = np.random.default_rng(1)
    for at in range(0, count, BATCH):
        rows: dict[type, list[dict]] = {model: [] for model in (Programme, Story, Turn, Entry, Meaning)}
        for number in range(at, min(at + BATCH, count)):
            channel, (day, slot) = channels[number % STATIONS], divmod(number // STATIONS, a_day)
            start = first + day * clock.DAY + slot * 2 * half
            id, event = start * CHANNELS + channel.pk, 1 + day * 50 + made.random.randrange(150)
            said, (topics, entities) = made.random.choices(passages, k=2), made.indexing()
            where = {"channel": channel.pk, "start": start, "end": start + 2 * half}
            if not slot:
                rows[Programme].append({**where, "end": start + a_day * 2 * half, "title": "Jornal"})
            told = {"title": said[0][2], "summary": said[0][3], "topics": topics, "entities": entities}
            rows[Story].append({**where, **told, "id": id, "language": "pt", "event": event})
            for n, passage in enumerate(said):
                span = {"start": start + n * half, "end": start + (n + 1) * half}
                rows[Turn].append(
                    {**where, **span, "run": "r", "speaker": f"S{n}", "language": "pt", "words": passage[0]}
                )
            facets = [facet("all", ""), facet("kind", "story"), facet("channel", channel.name), facet("event", event)]
            facets += [facet("topic", topic["id"]) for topic in topics]
            facets += [
                facet("name", analyser.sound(text)) for e in entities for text in (e["text"], *e["text"].split())
            ]
            facets += [facet("within", place) for place in entities[-1]["within"]]
            facets += [facet("speaker", analyser.spelling(name)) for name in made.names[:2]]
            rows[Entry].append(
                {"story": id, "duration": 2 * half, "terms": " ".join([*facets, said[0][1], said[1][1]])}
            )
            vector = vectors.standard_normal(384, np.float32)
            rows[Meaning].append({"story": id, "vector": (vector / np.linalg.norm(vector)).astype("<f2").tobytes()})
        for model, batch in rows.items():
            bulk.insert(model, batch)


@transaction.atomic
def load_profiles(made: Synthetic, count: int) -> None:
    """Two for each subscriber."""
    users = [
        {"email": f"{n}@example.org", "feed_key": str(n), "verified": True, "is_active": True}
        for n in range(-(-count // 2))
    ]
    bulk.insert(User, users)
    owners, rows, keys = list(User.objects.values_list("id", flat=True)), [], []
    for number in range(count):
        wishes = made.wishes()
        query = compiler.query_of(Profile(**wishes))
        fields = {"topics": [], "names": [], "places": [], "text": "", "exclude": "", **wishes}
        rows.append({"user": owners[number // 2], "name": f"Profile {number}", "compiled": wire.pack(query), **fields})
        keys.append(compiler.keys(query))
    bulk.insert(Profile, rows)
    ids = Profile.objects.order_by("id").values_list("id", flat=True)
    bulk.insert(Key, [{"profile": id, "term": term} for id, terms in zip(ids, keys, strict=True) for term in terms])
