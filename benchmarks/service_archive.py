"""A synthetic year of archive and its subscribers, written straight into the tables.

Words follow Zipf's law over 60,000 forms, so the commonest are in every story. Vectors are random.
A story is one of 4,000 texts, which the real indexer has read, with a channel, an event and topics of its own.
Import this after `upgrade.start`.
"""

import itertools
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import connection, transaction
from msgspec.structs import replace

from appliance import dictionary, wire
from appliance.service import bulk, clock
from appliance.service.accounts.models import User
from appliance.service.archive import thesaurus, transcripts
from appliance.service.archive.models import CHANNELS, Channel, Programme, Speaker, Story, Turn
from appliance.service.profiles import compiler
from appliance.service.profiles.models import Key, Profile
from appliance.service.publishing import storage
from appliance.service.search import analyser, indexer, terms
from appliance.service.search.document import Document
from appliance.service.search.models import Entry, Meaning
from appliance.service.search.query import key
from appliance.stories import places
from appliance.timeline import Timeline, Word
from appliance.timeline import Turn as Said

COMMON = "de a o que e do da em um para com não uma os no se na por mais as governo ministro ano país hoje".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
PLACES = ["Lisboa", "Porto", "Ovar", "Faro", "Braga", "Coimbra", "Madrid", "Paris", "Londres", "Tóquio"]
STATIONS, DAYS, WORDS, PACE = 20, 365, 250, 400  # a story lasts 100 s
TEXTS = 4000
BATCH = 5000


class Synthetic:
    def __init__(self) -> None:
        self.random = random.Random(1)
        self.words = COMMON + self._real_words(60_000)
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

    def _real_words(self, count: int) -> list[str]:
        """So that they have inflections, and are not all taken for names that were misheard."""
        listed = (line.split()[0] for line in dictionary._lines("pt").decode().splitlines())
        chosen = self.random.sample([word for word in listed if word.isalpha() and 4 <= len(word) <= 11], 2 * count)
        return [word for word in chosen if dictionary.is_ordinary(word, "pt")][:count]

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


def _text(made: Synthetic) -> tuple[bytes, Document, str, dict]:
    """Its packed words, its document, its terms, and a story's fields. One word in fifty is doubtful."""
    _, entities = made.indexing()
    texts = made.text(WORDS - 7)
    for entity in entities:
        at = made.random.randrange(45, len(texts))
        texts[at:at] = entity["text"].split()
    words = tuple(Word(text, n * PACE, (n + 1) * PACE, 0.4 if n % 50 == 7 else 0.95) for n, text in enumerate(texts))
    told = {"title": " ".join(texts[:10]), "summary": " ".join(texts[:45]), "entities": entities}
    story = Story(channel=Channel(), start=0, end=1, language="pt", **told)
    document = indexer.document(story, Timeline(turns=(Said(0, WORDS * PACE, None, "pt", words),)))
    return transcripts.pack(words, 0), document, " ".join(terms.of(document)), told


@transaction.atomic
@_indexed_afterwards()
def load_stories(made: Synthetic, count: int) -> None:
    channels = [storage.channel(f"channel{n}") for n in range(STATIONS)]
    for channel in channels:
        Speaker.objects.bulk_create(
            Speaker(channel=channel, run="r", label=f"S{n}", name=made.names[n]) for n in range(2)
        )
    texts = [_text(made) for _ in range(min(count, TEXTS))]
    a_day, length = -(-count // (STATIONS * DAYS)), WORDS * PACE
    first = (clock.now() // clock.DAY - -(-count // (STATIONS * a_day))) * clock.DAY + 19 * clock.HOUR
    vectors = np.random.default_rng(1)
    for at in range(0, count, BATCH):
        rows: dict[type, list[dict]] = {model: [] for model in (Programme, Story, Turn, Entry, Meaning)}
        for number in range(at, min(at + BATCH, count)):
            channel, (day, slot) = channels[number % STATIONS], divmod(number // STATIONS, a_day)
            start = first + day * clock.DAY + slot * length
            id, event = start * CHANNELS + channel.pk, 1 + day * 50 + made.random.randrange(150)
            (words, document, filed, told), (topics, _) = made.random.choice(texts), made.indexing()
            where = {"channel": channel.pk, "start": start, "end": start + length}
            if not slot:
                rows[Programme].append({**where, "end": start + a_day * length, "title": f"Jornal {day % 3}"})
            rows[Story].append({**where, **told, "topics": topics, "id": id, "language": "pt", "event": event})
            rows[Turn].append({**where, "run": "r", "speaker": f"S{slot % 2}", "language": "pt", "words": words})
            own = [key("channel", channel.name), key("event", event), *(key("topic", topic["id"]) for topic in topics)]
            facets = " ".join([*own, key("speaker", analyser.spelling(made.names[slot % 2]))])
            packed = replace(document, facets=f"{document.facets}{facets} ").pack()
            rows[Entry].append({"story": id, "duration": length, "document": packed, "terms": f"{filed} {facets}"})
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
        keys.append(compiler.cues(query))
        rows[-1]["cues"] = " ".join(keys[-1])
    bulk.insert(Profile, rows)
    ids = Profile.objects.order_by("id").values_list("id", flat=True)
    bulk.insert(Key, [{"profile": id, "term": term} for id, cues in zip(ids, keys, strict=True) for term in cues])
