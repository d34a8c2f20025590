"""Timelines for the writers' tests."""

from datetime import datetime
from itertools import pairwise

from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.formats.source import Broadcast
from appliance.formats.words import split, spread
from appliance.timeline import Entity, Repeat, Segment, Shot, Speaker, Story, Timeline, Topic, Turn, Word, shifted

NASTY = '<script>alert(1)</script> & "x" --> =1+1\x01\n'


def turn(start, end, text, speaker=None, language="pt", background="clean"):
    return Turn(start, end, speaker, language, spread(split(text, language), start, end), background)


def bulletin(title="Sismo no Algarve"):
    return Timeline(
        end=20_000,
        segments=(Segment(0, 2000, "jingle", "opening"), Segment(2000, 19_000, "speech")),
        speakers=(Speaker("S1", title, "female", "anchor", voiceprint=(0.123456,)), Speaker("S2")),
        turns=(
            turn(2000, 8000, f"Boa noite. A terra tremeu esta madrugada no sul do país. {title}", "S1"),
            turn(8500, 12_000, "It was a terrible fright.", "S2", "en", "noise"),
            turn(13_000, 19_000, "O Governo entregou hoje o orçamento.", "S1", background="music"),
        ),
        stories=(
            Story(2000, 12_000, "story", title, f"A terra tremeu. {title}", (Topic("medtop:03000000", title, 0.93),),
                  (Entity(title, "place", ("pt",)),), vector=(0.654321,)),
            Story(13_000, 19_000, "filler"),
        ),
        shots=(Shot(8400), Shot(12_800, returns=True)),
        repeats=(Repeat(13_000, 19_000, 1000),),
        unheard=((19_000, 19_900),),
    )  # fmt: skip


def broadcast(programme="Telejornal"):
    aired = datetime.fromisoformat("1998-05-22T20:01:02.500+01:00")
    return Broadcast("rtp1", "RTP 1", programme, aired, "https://news.example.org/stories/rtp1/7/", "LX98-0042")


def archived(title="Sismo no Algarve"):
    """One story, as the archive exports it."""
    whole = bulletin(title)
    return shifted(
        replace(whole, end=12_000, turns=whole.turns[:2], stories=whole.stories[:1], segments=(), repeats=()), -2000
    )


@st.composite
def timelines(draw, texts=None):
    """Speech of any pace, with stories that may change in mid-turn."""
    common = st.sampled_from(
        ["de", "o", "Governo", "hoje,", "país.", "Dr.", "2027", "<b>", "&", "東京の", "x" * 50, "語" * 30]
    )
    texts = common | st.text("abcçãé.,?", min_size=1, max_size=14) if texts is None else texts
    now, turns = 0, []
    for speaker, said in draw(
        st.lists(st.tuples(st.sampled_from(["S1", "S2", None]), st.lists(texts, min_size=1, max_size=40)), max_size=4)
    ):
        words = []
        for text in said:
            start = now + draw(st.sampled_from([0, 0, 0, 50, 600, 3000]))
            now = start + draw(st.integers(40, 900))
            words.append(Word(text, start, now))
        turns.append(Turn(words[0].start, now, speaker, "pt", tuple(words)))
    edges = sorted(draw(st.sets(st.integers(0, now), max_size=4)))
    stories = tuple(Story(start, end, title="t") for start, end in pairwise(edges))
    return Timeline(now + 5000, speakers=(Speaker("S1"), Speaker("S2")), turns=tuple(turns), stories=stories)
