import functools

import numpy as np
from msgspec.structs import replace

from appliance import wire
from appliance.stories import events, indexing
from appliance.timeline import Entity, Story
from tests.stories.scripts import turns

NOW = 1_800_000_000_000
QUAKE = (
    "A strong earthquake has struck Morocco, killing hundreds of people near Marrakesh. "
    "Rescuers are searching the rubble."
)
OTHERS = [
    "A strong earthquake has struck Japan, killing dozens of people near Osaka. Rescuers are searching the rubble.",
    "Morocco have beaten Egypt in the final of the Africa Cup of Nations. The only goal came in extra time.",
    "The European Central Bank has raised interest rates again. Inflation remains high.",
]


@functools.cache
def story(text, language="en", day=0):
    return indexing.Indexer(language).index(turns(text, language=language, start=NOW + day * events.DAY_MS))


def test_stories_are_linked_across_days_and_languages():
    known = [events.begin(story(text)) for text in (*OTHERS, QUAKE)]
    for day, language, text in [
        (
            0,
            "pt",
            "Um forte sismo em Marrocos fez centenas de mortos perto de Marraquexe. "
            "As equipas procuram sobreviventes nos escombros.",
        ),
        (
            1,
            "es",
            "Sube a dos mil el número de muertos por el terremoto de Marruecos. "
            "Los equipos de rescate buscan entre los escombros.",
        ),
        (2, "ja", "モロッコで起きた地震で、死者は二千人を超えました。がれきの中で救助活動が続いています。"),
        (
            4,
            "en",
            "Hopes of finding survivors of the earthquake in Morocco are fading. "
            "Aid is reaching villages near Marrakesh.",
        ),
    ]:
        assert events.link(story(text, language, day), known) == 3, language
        known[3] = wire.unpack(wire.pack(events.extend(known[3], story(text, language, day))), events.Event)
    assert (known[3].stories, known[3].first, known[3].last) == (5, NOW, NOW + 4 * events.DAY_MS)


def test_the_same_kind_of_news_elsewhere_or_other_news_there_is_another_event():
    assert events.link(story(QUAKE), [events.begin(story(text)) for text in OTHERS]) is None


def test_nothing_is_linked_without_candidates_or_a_vector():
    assert events.link(story(QUAKE), []) is None
    assert events.link(Story(NOW, NOW, "filler"), [events.begin(story(QUAKE))]) is None


def test_an_event_stays_small_and_takes_older_stories():
    event = events.begin(story(QUAKE))
    for n in range(200):
        names = (Entity("".join(chr(97 + int(digit)) for digit in f"{n:04}"), "person"),)
        event = events.extend(event, replace(story(QUAKE), start=NOW - n, entities=names))
    assert (event.first, event.last) == (NOW - 199, NOW)
    assert len(event.names) <= events.MOST_NAMES


def test_related_stories_are_the_near_ones():
    vectors = np.array([story(text).vector for text in OTHERS], np.float32)
    assert events.related(story("Inflation has forced the central bank to put up its rates.").vector, vectors) == [2]
    assert events.related(story(QUAKE).vector, vectors[:0]) == []
