"""Searching by words, filters and meaning."""

import csv
import io
import itertools
import re
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.archive import thesaurus, transcripts
from appliance.service.archive.models import Story
from appliance.service.clock import DAY, HOUR, MINUTE
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
from appliance.service.search import index, indexer, matcher, query, results, semantic, syntax, terms
from appliance.service.search.forms import SearchForm
from appliance.service.search.models import Entry, Unindexed
from appliance.stories import places
from appliance.stories.vectors import embed
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, person, profile, story, words

JAPANESE = "東京 で 強い 地震 が ありました 。 ガス が 止まりました"
ENGLISH = "The Prime Minister's plans were announced as news of the elections arrived."
reused = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def page(q="", **filters):
    form = SearchForm({"q": q, "mode": "words", **filters})
    assert form.is_valid(), form.errors
    return results.page(form, results.find(form))


def api(**fields):
    return client(headers={"Authorization": f"Bearer {Token.issue(person(**fields))}"})


def found(q="", **filters):
    return {card.story.summary for card in page(q, **filters).cards}


def meant(text, start, **options):
    return story(text, start, vector=embed([text])[0], **options)


def read_one_by_one(tree):
    stories = list(Story.objects.order_by("-id").select_related("channel"))
    documents = map(indexer.document, stories, transcripts.read_many(stories))
    return [one.pk for one, document in zip(stories, documents, strict=True) if matcher.matches(tree, document)]


@pytest.fixture
def archive():
    air(bulletin(QUAKE, STRIKE, MATCH, doubtful=["sismo", "golos."]))
    air(story(JAPANESE, language="ja"), "nhk")
    air(story(ENGLISH, language="en"), "bbc")


def test_words_phrases_and_operators(archive):
    expected = {
        "ACORES": {QUAKE},
        "sismos destruída": {QUAKE},
        "sismo greve": set(),
        "sismo OR greve": {QUAKE, STRIKE},
        "sismo OU greve": {QUAKE, STRIKE},
        "(sismo OR greve) AND NOT escolas": {QUAKE},
        "o -benfica -sismo": set(),
        "NOT sismo NOT greve NOT golo NOT 地震": {ENGLISH},
        "golos OR -(sismo OR greve OR 地震)": {MATCH, ENGLISH},
        '"ilha terceira"': {QUAKE},
        "«terceira ilha»": set(),
        "“ilha Terceira": {QUAKE},
        "sismo AND": {QUAKE},
        "Ovar - Porto": {STRIKE},
        "Ovar -- Porto --greve": {STRIKE},
        ") sismo (": {QUAKE},
        "porta": set(),
        "porto": {STRIKE},
        "minister plan announcing election": {ENGLISH},
        "destru* -profess*": {QUAKE},
        "sismo NEAR/3 abalou": {QUAKE},
        "abalou PERTO/3 sismo casas": {QUAKE},
        "sismo NEAR/2 abalou": set(),
        '(greve OR sismo) NEAR "ilha Terceira"': {QUAKE},
        "casas sismo NEAR/0 de -greve": {QUAKE},
        "new": set(),
        "!!!": set(),
        "'; DROP TABLE search_entry; -- \\ % & | <-> * ^": set(),
    }
    assert {q: found(q) for q in expected} == expected


def test_japanese_words_of_any_length(archive):
    for q in ("地震", "震", "東京で強い", "ｶﾞｽ", "東京　地震", "「強い地震」"):
        assert found(q) == {JAPANESE}
    for q in ("震地", "京都", "カス"):
        assert found(q) == set()


PIECES = [
    *f'{QUAKE} greve golos o 地震 AND OR OR NOT - ( ( ) ) " " NEAR/2 NEAR/9 sis* ilha-ter*'.split(),
    *("5", "2", "Asores", "Benfika", "OVAR"),
    "é",
]


@reused
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8), st.booleans(), st.sampled_from([2, 60]))
def test_the_database_and_the_matcher_agree_on_any_query(archive, monkeypatch, tokens, only_sure, at_once):
    monkeypatch.setattr(index, "MOST_TERMS_AT_ONCE", at_once)
    try:
        tree = syntax.parse(" ".join(tokens))
    except syntax.BadQuery:
        return
    tree = query.certain(tree) if only_sure else tree
    assert index.newest(tree) == index.matching(tree).tolist() == read_one_by_one(tree)


NAMES = ["Fernando Santos", "Fernanda Santos", "Fernando Santus", "Zelensky", "Zelenski", "Soares", "Seares", "Suares"]


@pytest.fixture
def namesakes():
    said = [*NAMES * 3, *map(" e ".join, itertools.pairwise(NAMES))]
    air(bulletin(*(f"Hoje {name} falou." for name in said)))
    air(bulletin(*(f"Hoje {name} falou." for name in NAMES), doubtful=["Fernanda", "Seares"]), "sic")


@settings(reused, max_examples=60)
@given(
    st.lists(st.sampled_from(NAMES), min_size=2, max_size=2),
    st.sampled_from(['"{}"', '"{}" "{}"', '"{}" OR "{}"', '"{}" -"{}"', '"{}" NEAR/2 "{}"', '"{}" "hoje {} falou"']),
    st.integers(1, 8),
    st.sampled_from([2, 60]),
)
def test_what_is_learnt_from_a_sample_changes_no_result(namesakes, monkeypatch, names, pattern, sample, at_once):
    monkeypatch.setattr(index, "MOST_TERMS_AT_ONCE", at_once)
    monkeypatch.setattr(index, "MOST_UNSURE", sample)
    monkeypatch.setattr(index, "SAMPLE", sample)
    tree = syntax.parse(pattern.format(*names))
    assert index.matching(tree).tolist() == read_one_by_one(tree)


def test_a_usual_name_that_sounds_like_another_is_not_read_in_every_story(monkeypatch):
    air(bulletin(*["Hoje Zelenski falou.", "Hoje Fernanda Santos falou."] * 10))
    monkeypatch.setattr(index, "MOST_UNSURE", 3)
    monkeypatch.setattr(index, "SAMPLE", 3)
    with mock.patch.object(index, "documents", wraps=index.documents) as documents:
        assert [len(index.matching(syntax.parse(q))) for q in ("Zelensky", '"Fernando Santos"')] == [10, 0]
    assert max(len(call.args[0]) for call in documents.call_args_list) < 5


@pytest.mark.parametrize("q", ["a " * 101, "x" * 1001, "(" * 10 + "a"])
def test_oversized_queries_are_refused_with_the_reason(q):
    response = client("subscriber").get("/search/", {"q": q})
    assert response.status_code == 400
    assert "too " in response.text


@pytest.mark.parametrize(
    ("q", "reason"),
    [("ab*", "three letters"), ("_*", "three letters"), ("a NEAR/101 b", "100 words"), ("a NEAR -b", "NEAR joins")],
)
def test_operators_that_cannot_work_are_refused_with_the_reason(q, reason):
    assert reason in client("subscriber").get("/search/", {"q": q}).text


def test_dates_in_the_wrong_order_are_refused_with_the_reason():
    assert "before the first" in client("subscriber").get("/search/?since=2026-03-02&until=2026-03-01").text


def test_the_largest_query_allowed_is_answered(archive):
    deepest = "".join(f"(w{n} OR -x{n} -" for n in range(syntax.DEEPEST)) + "sismo"
    assert found(deepest) == {QUAKE}
    assert found(" OR ".join(f"w{n}" for n in range(99)) + " OR sismo") == {QUAKE}


def test_filters():
    ovar = ("Ovar", "place", places.within(places.lookup("Ovar")[0]))
    air(story(QUAKE, topics=["medtop:03000000"], entities=[("Rita Pena", "person")], name="Ana Sá"))
    air(story(STRIKE, T0 - 2 * DAY, entities=[ovar]), "sic")
    air(story("Vale a pena ver.", T0 + HOUR, speaker="S2"))
    yesterday = clock.local(T0).date()
    assert found(topic="medtop:03000000") == found(topic="Disaster, accident and emergency incident") == {QUAKE}
    assert found(name="pena") == found(name="Rita Pena") == found(speaker="ana sa") == {QUAKE}
    assert found(place="Portugal") == found(place="ovar") == found(channel="sic") == {STRIKE}
    assert found(place="Espanha") == found("sismo", channel="sic") == set()
    assert found("sismo OR greve", since=yesterday, until=yesterday) == {QUAKE}
    assert found(until=clock.local(T0 - DAY).date()) == {STRIKE}


def test_hits_are_highlighted_and_linked_to_their_second(archive):
    html = client("subscriber").get("/search/", {"q": '"ilha terceira"'}).text
    assert f'?at={T0 + 3600}&amp;q=%22ilha%20terceira%22"><mark>ilha Terceira,</mark>' in html


def test_words_are_searchable_while_their_story_is_on_air():
    air(words(QUAKE))
    (card,) = page("sismo").cards
    assert card.story.kind == "open"


def test_pages_hold_every_story_once_latest_first():
    air(bulletin(*(f"Notícia número {n}." for n in range(45))))
    titles, cursor = [], None
    for _ in range(3):
        cards, cursor = page("notícia", cursor=cursor)
        titles += [card.story.title for card in cards]
    assert (titles, cursor) == ([f"Notícia número {n}" for n in reversed(range(45))], None)


@pytest.mark.parametrize("block", [2, 2048])
def test_meaning_crosses_languages(block, monkeypatch):
    monkeypatch.setattr(semantic, "BLOCK", block)
    monkeypatch.setattr(semantic, "vectors", semantic.VectorIndex())
    air(meant(STRIKE, T0))
    assert found("earthquake", mode="meaning") == set()
    air(meant(QUAKE, T0 + MINUTE, entities=[("Açores", "place")]))
    assert found("earthquake", mode="meaning", place="acores") == {QUAKE}
    air(meant(MATCH, T0), "sic")
    assert found("earthquake") == set()
    assert found("earthquake", mode="meaning") == found("地震", mode="meaning") == {QUAKE}
    assert found("earthquake -casas", mode="meaning") == set()
    assert found("football match", mode="meaning", channel="sic") == {MATCH}
    assert (
        found("earthquake", mode="meaning", channel="sic") == found("earthquake", mode="meaning", name="Ana") == set()
    )


def test_related_stories_and_events_widen_a_search():
    english = (
        "A magnitude five earthquake shook Terceira island in the Azores this morning. Several houses were destroyed."
    )
    azores = [("Açores", "place", places.within(places.lookup("Açores")[0]))]
    (quake,) = air(meant(QUAKE, T0, entities=azores))
    air(meant(MATCH, T0 + MINUTE))
    (other,) = air(meant(english, T0 + HOUR, language="en", entities=azores), "bbc")
    assert quake.event == other.event
    assert [card.story for card in results.related(quake)] == [other]
    reader = client("subscriber")
    assert [card.story for card in reader.get("/search/?q=sismo").context["wider"]] == [other]
    top = reader.get(f"/events/{clock.local(T0).date()}/").context["events"]
    assert [(event.stories, event.channels) for event in top] == [(2, 2), (1, 1)]
    assert [card.story for card in reader.get(f"/events/{quake.event}/").context["page"].cards] == [other, quake]


def test_the_top_events_step_over_days_with_nothing():
    air(story(QUAKE, T0 - 9 * DAY))
    air(story(STRIKE), "sic")
    first, last = (clock.local(instant).date() for instant in (T0 - 9 * DAY, T0))
    pages = [client("subscriber").get(address).context for address in ("/events/", f"/events/{first}/")]
    assert [(page["previous"], page["day"], page["next"]) for page in pages] == [
        (first, last, None),
        (None, first, last),
    ]


def test_a_list_shows_each_story_s_narrowest_topics():
    football = "medtop:20001065"
    air(story(MATCH, topics=[*thesaurus.load().ancestors(football), football, "medtop:03000000"]))
    html = client("subscriber").get("/search/").text.partition("<aside")[0]
    assert re.findall(r"topic=medtop%3A(\d+)", html) == ["20001065", "03000000"]


def test_the_trend_counts_mentions_and_airtime_by_the_reader_s_days():
    air(story(QUAKE))
    air(story(QUAKE, T0 + 5 * HOUR))
    air(story(STRIKE, T0 + HOUR))
    day = clock.local(T0).date()
    asked = {"q": "sismo", "since": day, "until": clock.local(T0 + DAY).date()}

    def rows(zone):
        text = client(person(zone=zone)).get("/search/trend.csv", asked).content.decode("utf-8-sig")
        return [(row["mentions"], row["airtime_seconds"]) for row in csv.DictReader(io.StringIO(text))]

    assert rows("UTC") == [("1", "7"), ("1", "7")]
    assert rows("America/New_York") == [("2", "14"), ("0", "0")]
    assert client("subscriber").get("/search/trend/", asked).text.count(f"<title>{day.day} ") == 1


def test_meaning_is_offered_when_words_find_nothing_and_is_labelled(monkeypatch):
    monkeypatch.setattr(semantic, "vectors", semantic.VectorIndex())
    air(bulletin(*[QUAKE] * 21, vector=embed([QUAKE])[0]))
    reader = api()
    nothing = reader.get("/api/v1/search?q=earthquake").json()
    assert (nothing["total"], nothing["results"], nothing["mode"]) == (0, [], "words")
    first = reader.get(nothing["by_meaning"]).json()
    second = reader.get(first["next"]).json()
    assert len({found["id"] for found in first["results"] + second["results"]}) == first["total"] == 21
    assert 'href="?q=earthquake&amp;mode=meaning">Search by meaning' in reader.get("/search/?q=earthquake").text
    assert "By meaning" in reader.get("/search/?q=earthquake&mode=meaning").text


def test_meaning_finds_the_story_that_says_the_word_however_far_its_vector(monkeypatch):
    monkeypatch.setattr(semantic, "vectors", semantic.VectorIndex())
    air(story(QUAKE, vector=embed([MATCH])[0]))
    assert found("sismo", mode="meaning") == {QUAKE}


@pytest.mark.parametrize("asked", ["q=sismo", "q=earthquake&mode=meaning", "q=sismo&since=1990-01-01&until=2150-01-01"])
def test_the_chart_has_the_stories_of_the_search_beside_it(asked, monkeypatch):
    monkeypatch.setattr(semantic, "vectors", semantic.VectorIndex())
    for start in (T0, T0 - 90 * DAY, T0 - 3650 * DAY):
        air(meant(QUAKE, start))
    reader = api()
    days = reader.get(f"/api/v1/trend?{asked}").json()["results"]
    assert sum(day["mentions"] for day in days) == reader.get(f"/api/v1/search?{asked}").json()["total"] == 3
    assert sum(bar["cell"]["value"] for bar in reader.get(f"/search/trend/?{asked}&show=stories").context["bars"]) == 3


def test_what_an_upgrade_left_waiting_is_indexed_latest_first_and_profiles_are_compiled():
    air(bulletin(QUAKE, STRIKE))
    mine = profile(text="sismo")
    Entry.objects.all().delete()
    Unindexed.objects.bulk_create(Unindexed(story=one) for one in Story.objects.all())
    Profile.objects.update(compiled=b"", text="a* OR greve")
    assert index.rebuild_some(1) == 1 and found() == {STRIKE}
    assert "being indexed again" in client("subscriber").get("/search/").text
    assert [index.rebuild_some(), index.rebuild_some()] == [1, 0] and found() == {QUAKE, STRIKE}
    Profile.compile_new()
    mine.refresh_from_db()
    assert len(index.matching(mine.query)) == 2


@pytest.mark.parametrize("entry", ["ab＊ OR x", "x ＮＥＡＲ -y", "x near/500 y", "_*", f"({'1.500 ' * 70})"])
def test_a_stored_entry_that_is_no_longer_allowed_costs_no_other(entry):
    air(bulletin(QUAKE, STRIKE))
    mine = profile(text="sismo")
    Profile.objects.update(compiled=b"", text=f"{entry}, profess*")
    Profile.compile_new()
    mine.refresh_from_db()
    assert [card.story.summary for card in results.latest(mine.query).cards] == [STRIKE]


def test_sorting_and_counts():
    often = "Sismo atrás de sismo: mais um sismo."
    air(story(QUAKE, entities=[("Rita Pena", "person")], topics=["medtop:03000000"]))
    air(story(often, T0 + HOUR, topics=["medtop:03000000"]), "sic")
    air(story(f"{STRIKE} Nada de sismo.", T0 + 2 * HOUR), "sic")
    answers = {
        sort: api().get(f"/api/v1/search?q=sismo&sort={sort}").json() for sort in ("newest", "oldest", "relevance")
    }
    orders = {sort: [one["title"][:2] for one in answer["results"]] for sort, answer in answers.items()}
    assert orders == {"newest": ["Os", "Si", "Um"], "oldest": ["Um", "Si", "Os"], "relevance": ["Si", "Um", "Os"]}
    counts = answers["newest"]["counts"]
    assert [[(one["value"], one["stories"]) for one in counts[by]] for by in ("channel", "topic", "name")] == [
        [("sic", 2), ("rtp1", 1)],
        [("medtop:03000000", 2)],
        [("Rita Pena", 1)],
    ]
    html = client("subscriber").get("/search/?q=sismo&view=list").text
    assert "3 stories" in html and html.count("<tr><td>") == 3


def test_filters_by_programme_time_and_time_of_day():
    channel = storage.channel("rtp1")
    storage.programme(channel, "Telejornal", T0 + 1000, T0 + HOUR)
    storage.programme(channel, "24 Horas", T0 + 4 * HOUR, T0 + 5 * HOUR)
    air(story(QUAKE))  # at 20:00 UTC
    air(story(STRIKE, T0 + 4 * HOUR + MINUTE))
    assert found(programme="telejornal") == found(after="19:30", before="21:00") == {QUAKE}
    assert found(programme="horas") == found(after="23:00", before="01:00") == found(before="06:00") == {STRIKE}
    assert found(programme="Nenhum") == set()
    between = clock.local(T0 + HOUR).isoformat()
    assert found(until=between) == found(until=between.replace("+", " ")) == {QUAKE}
    assert found(since=between[:16]) == {STRIKE}


def test_mentions_give_one_row_each_in_the_api_the_page_and_the_csv():
    air(bulletin(*["=Sismo atrás de sismo: mais sismos."] * 20, name="Ana Sá"))
    reader = api(zone="Asia/Tokyo")
    first = reader.get("/api/v1/mentions?q=sismo&sort=oldest").json()
    rows = first["results"] + reader.get(first["next"]).json()["results"]
    assert first["total"] == len(rows) == len({row["time"] for row in rows}) == 60
    assert [(row["text"], row["at"], row["speaker"], row["source"]) for row in rows[1:3]] == [
        ("sismo", 1.2, "Ana Sá", "speech"),
        ("sismos", 2.0, "Ana Sá", "speech"),
    ]
    assert "60 mentions" in reader.get("/search/mentions/?q=sismo").text
    for address in ("/api/v1/mentions.csv", "/search/mentions.csv"):
        text = reader.get(f"{address}?q=sismo&sort=oldest").getvalue().decode("utf-8-sig")
        table = list(csv.DictReader(io.StringIO(text)))
        assert [row["url"] for row in table] == [row["url"] for row in rows] and table[0]["time"].endswith("+09:00")
        assert table[0]["context"] == "'=Sismo atrás de sismo: mais sismos."


@pytest.mark.parametrize("most", [300, terms.MOST_TERMS])
def test_a_phrase_is_found_however_long_its_story(most, monkeypatch):
    monkeypatch.setattr(terms, "MOST_TERMS", most)
    said = "de " * 300 + " ".join(f"w{n}" for n in range(300)) + " fim de linha"
    air(story(said, title="Long"))
    air(story("fim de semana e de linha", T0 - HOUR))
    found = {q: len(index.newest(syntax.parse(q))) for q in ('"de linha"', '"fim de linha"', '"linha de"', '"w5 w7"')}
    assert found == {'"de linha"': 2, '"fim de linha"': 1, '"linha de"': 0, '"w5 w7"': 0}
