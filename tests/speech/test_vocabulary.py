import json
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import examples, wire
from appliance.errors import NewswatchError
from appliance.speech.vocabulary import biasing, entries, graph, ngrams
from appliance.speech.vocabulary.entries import Entry
from appliance.speech.vocabulary.ngrams import Text
from appliance.timeline import RATE, Word, spell
from tests import material
from tests.speech.hearing import hear, text

NAMES = ["Marcelo Rebelo de Sousa", "Lisburn", "Parisi", "Spahn", "Finnair", "Portugália", "Ticketmaster", "Teams"]


def gale():
    """A sentence of the example with a word that the model misspells on its own."""
    turns = json.loads(examples.TRUTH.read_bytes())["turns"]
    (said,) = (sentence for turn in turns for sentence in turn["sentences"] if "soprar" in sentence["text"])
    return material.load(examples.BULLETIN)[round(said["start"] * RATE) : round(said["end"] * RATE)]


def listed(tmp_path, content):
    path = tmp_path / "names.txt"
    path.write_text(content, "utf-8")
    return path


def knowing(*names):
    return biasing.Vocabulary(graph.build(names))


def timed(sentence, start=0):
    return [Word(word, start + 100 * n, start + 100 * n + 100) for n, word in enumerate(sentence.split())]


def test_a_list_changes_nothing_in_speech_that_has_none_of_it(tmp_path):
    sound = material.speech("cori").samples
    assert hear(sound, "en", vocabulary=listed(tmp_path, "\n".join(NAMES))) == hear(sound, "en")


def test_a_listed_name_is_found_and_the_list_can_be_swapped_while_running(tmp_path):
    sound = gale()
    assert "soprar" not in text(hear(sound, "pt"))
    assert "vai soprar com" in text(hear(sound, "pt", vocabulary=listed(tmp_path, "Ovar\nsoprar")))
    assert "com Rabanadas" in text(hear(sound, "pt", vocabulary=listed(tmp_path, "Rabanadas = rajadas")))


def test_todays_text_teaches_its_words(tmp_path):
    script = Text("Amanhã o vento vai soprar forte no litoral. No domingo vai soprar de norte.")
    (path := tmp_path / "site.graph").write_bytes(wire.pack(graph.build([], [script])))
    assert "vai soprar com" in text(hear(gale(), "pt", vocabulary=path))


def test_a_subscribers_entry_cannot_damage_the_transcript(tmp_path):
    sound = material.sentences("cori")[2].samples
    mischief = [
        Entry(word, ("lisbon",), trusted=False) for word in ("Lisbonn", "Suporters", "STREETS OF LISBON", "off")
    ]
    (path := tmp_path / "site.graph").write_bytes(wire.pack(graph.build(mischief)))
    assert text(hear(sound, "en", vocabulary=path)) == text(hear(sound, "en"))


def test_a_subscribers_entry_is_spotted_in_the_sound_and_changes_no_word(tmp_path):
    wished = [Entry(word, trusted=False) for word in ("soprar", "Setúbal", "soterrar")]
    (path := tmp_path / "site.graph").write_bytes(wire.pack(graph.build(wished)))
    plain, spotted = ([word for one in hear(gale(), "pt", vocabulary=v) for word in one.words] for v in (None, path))
    assert [replace(word, spots=()) for word in spotted] == plain
    ((word, spot),) = ((word, spot) for word in spotted for spot in word.spots)
    assert spot.text == "soprar" != word.text and 0.4 <= spot.likelihood < 1


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("disse marcelo rebelo de sousa, hoje", "disse Marcelo Rebelo de Sousa, hoje"),
        ("vale a pena.", "vale a pena."),
        ("«Shi jin ping» chegou", "«Xi Jinping» chegou"),
        ("shi jin ping's visit to mcdonald's.", "Xi Jinping's visit to McDonald's."),
        ("no Porto. Santo António", "no Porto. Santo António"),
        ("a 'ndrangheta", "a 'Ndrangheta"),
    ],
)
def test_entries_are_written_as_the_site_writes_them(heard, written):
    names = [NAMES[0], "Pena", "McDonald's", "Porto Santo", "'Ndrangheta"]
    words = knowing(*map(Entry, names), Entry("Xi Jinping", ("shi jin ping",))).respell(timed(heard))
    assert spell(words, "pt") == written
    assert (words[0].start, words[-1].end) == (0, 100 * len(heard.split()))


def test_japanese_is_respelt_however_it_was_parted():
    words = knowing(Entry("石破", ("石場",))).respell(timed("石 場 首相 は、"))
    assert spell(words, "ja") == "石破首相は、"


@pytest.mark.parametrize(
    ("plain", "steered", "combined"),
    [
        ("span's plan is hear", "Spahn's plan is here", "Spahn's plan is hear"),
        ("but not Spahn", "but Spahn", "but not Spahn"),
        ("Porto e Santo", "Porto Santo", "Porto Santo"),
        ("not invariably coexist", "not Spahn", "not invariably coexist"),
        ("the plan", "the Spahn plan", "the plan"),
    ],
)
def test_only_entries_are_taken_from_the_steered_search(plain, steered, combined):
    assert spell(knowing(Entry("Spahn"), Entry("Porto Santo")).combine(timed(plain), timed(steered)), "en") == combined


@given(*[st.lists(st.sampled_from(["a", "b.", "Ovar", "o", "var"]), max_size=8)] * 2, st.integers(0, 300))
def test_combined_words_never_overlap(plain, steered, lag):
    words = knowing(Entry("Ovar", ("o var",))).combine(timed(" ".join(plain)), timed(" ".join(steered), lag))
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "São João\nXi Jinping = shi jin ping, chi jinping\n",
        '# names\r\n\r\n"São  João";\r\nXi Jinping\tshi jin ping\tchi jinping',
        "1. São João  # a feast\n2) \x1b[32mXi Jinping = shi jin ping, chi jinping\x1b[0m",
        "- São João\n- Xi Jinping (sounds like shi jin ping; chi jinping)",
    ],
)
def test_a_list_as_people_save_it(tmp_path, content, encoding):
    (path := tmp_path / "names.txt").write_bytes(content.encode(encoding))
    assert graph.build(entries.read(path)).spellings == {
        "são joão": "São João",
        **dict.fromkeys(["xi jinping", "shi jin ping", "chi jinping"], "Xi Jinping"),
    }


def test_faults_are_named(tmp_path):
    for row in ("Ovar;Aveiro", '"Ovar","o var"'):
        with pytest.raises(NewswatchError, match=r"names.txt: line 1: .*put one name .* = before how it sounds"):
            entries.read(listed(tmp_path, row))
    with pytest.raises(NewswatchError, match=r"absent.txt: No such file"):
        biasing.load(tmp_path / "absent.txt")
    (path := tmp_path / "cut.graph").write_bytes(wire.pack(graph.build([Entry("Ovar")]))[:-9])
    with pytest.raises(NewswatchError, match="damaged"):
        biasing.load(path)


@given(st.lists(st.text(max_size=20), max_size=8), st.lists(st.text("abc é.\n", max_size=30), max_size=3))
def test_any_entries_and_texts_make_a_graph(names, texts):
    compiled = graph.build([Entry(name) for name in names], map(Text, texts))
    assert wire.unpack(wire.pack(compiled), graph.Compiled) == compiled
    assert biasing.Vocabulary(compiled).graph(["▁a"])


@given(st.lists(st.sampled_from("abcd"), min_size=1, max_size=30), st.tuples(*[st.sampled_from("abcd")] * 2))
def test_the_words_after_any_history_add_up_to_one(words, history):
    model = ngrams.estimate([Text(" ".join(words), 0.5)])
    total = sum(count / len(words) * math.exp(model.ratio((*history, word))) for word, count in Counter(words).items())
    assert total == pytest.approx(1)


def test_recent_text_weighs_more():
    model = ngrams.estimate(
        [Text("ministro costa", 0.2), Text("ministro montenegro", 1), Text("costa montenegro " * 9)]
    )
    assert model.ratio(("ministro", "montenegro")) > model.ratio(("ministro", "costa"))


def test_a_japanese_list_may_be_in_shift_jis(tmp_path):
    (path := tmp_path / "names.txt").write_text("岸田文雄\n", "cp932")
    assert biasing.load(path, ("ja", "en")).compiled.prompt == ("岸田文雄",)
