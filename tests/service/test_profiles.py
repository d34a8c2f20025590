"""Writing a profile, and what it then matches."""

from contextlib import suppress
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel
from appliance.service.clock import DAY, HOUR
from appliance.service.editing.corrections import StoryEditor
from appliance.service.profiles import compiler, history
from appliance.service.profiles.models import Profile
from appliance.service.profiles.percolator import matching
from appliance.service.publishing import storage
from appliance.service.search import index, indexer, matcher, syntax
from appliance.stories import places
from appliance.stories.vectors import embed
from appliance.timeline import Topic
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, person, profile, story

EDUCATION, LABOUR, SPORT = "medtop:05000000", "medtop:09000000", "medtop:15000000"
TOKENS = ["greve", "escolas", "em", "sismo", "golo", "OR", "OR", "NOT", "(", ")", '"', "esc*", "NEAR", "Nogeira"]
FORM = {"name": "Mine", "topics_join": "any", "join": "all", "delivery": "immediate"}


def document(timeline):
    (row,) = air(timeline, alert=False)
    return indexer.document(row, transcripts.read_many([row])[0])


@pytest.fixture
def strike():
    entities = [("Ovar", "place", places.within(places.lookup("Ovar")[0])), ("Mário Nogueira", "person")]
    return document(story(f"{STRIKE} Mário Nogueira falou.", topics=[EDUCATION, LABOUR], entities=entities))


def test_what_profiles_match(strike):
    yes = [
        {"topics": [EDUCATION, SPORT]},
        {"topics": [EDUCATION, LABOUR], "topics_join": "all"},
        {"topics": [LABOUR], "places": ["Portugal"], "names": ["Nogueira"], "text": "salário"},
        {"topics": [SPORT], "text": "greve", "join": "any"},
        {"text": "melhores salários"},
        {"text": "sismo, greves"},
        {"text": "salários AND professores"},
        {"text": "greve", "exclude": "médicos, enfermeiros", "channels": ["rtp1", "sic"]},
        {"text": "NOT sismo"},
        {"text": '"ilha Terceira", greve'},
        {"text": "Partido Socialista (PS); greve"},
        {"text": "(sismo, greve) AND escolas"},
        {"text": "sismo, greve, -médicos"},
        {"text": '"salários, muitas escolas"'},
    ]
    no = [
        {"topics": [EDUCATION, SPORT], "topics_join": "all"},
        {"topics": [SPORT], "text": "greve"},
        {"text": "salários melhores"},
        {"text": "greve", "exclude": "médicos; escolas"},
        {"text": "greve", "channels": ["sic"]},
        {"text": "greve", "exclude": '"ilha Terceira", escolas'},
        {"text": "sismo, tsunami, -médicos"},
        {"text": "sismo, greve\nNOT escolas"},
        {"text": '"sismo, greve"'},
        {"text": compiler.as_entry("sismo, greve")},
        {"text": compiler.as_entry('"ilha Terceira", greve')},
        {"places": ["Lisboa"]},
        {"names": ["Mário Soares"]},
    ]
    users = {profile(**wishes).user_id: wishes for wishes in yes + no}
    assert [users[user] for user in sorted(matching(strike, Channel(name="rtp1")))] == yes


@pytest.mark.parametrize(
    ("best", "branch", "matches"), [(0.9, 0.3, False), (0.9, 0.5, True), (0.9, 0.9, True), (0.4, 0.3, True)]
)
def test_a_topic_alerts_unless_its_branch_is_far_behind_the_best(best, branch, matches):
    teachers = "medtop:20000416"
    profile(topics=[teachers])
    told = story(STRIKE)
    topics = Topic(LABOUR, "", best), Topic(EDUCATION, "", branch), Topic(teachers, "", 0.3), Topic("gone", "", 0.1)
    indexed = document(replace(told, stories=(replace(told.stories[0], topics=topics),)))
    assert bool(matching(indexed, Channel())) == matches


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(
        st.sampled_from(TOKENS),
        min_size=1,
        max_size=7,
    )
)
def test_a_story_has_a_cue_of_every_profile_that_it_matches(strike, tokens):
    with suppress(syntax.BadQuery):
        tree = syntax.parse(" ".join(tokens))
        assert not matcher.matches(tree, strike) or compiler.cues(tree) & strike.cues


def test_a_subject_in_one_s_own_words_gives_topics():
    reader = client("subscriber")
    assert "wildfire" in reader.get("/topics/", {"q": "fogos florestais"}).text.lower()
    assert "Sport" in reader.get("/topics/").text
    assert "Competition discipline" in reader.get("/topics/", {"parent": SPORT}).text
    assert reader.post("/profiles/new/", {**FORM, "subject": "football"}).context["offered"]  # with no script too


def test_the_preview_shows_last_week_and_saves_nothing():
    air(bulletin(QUAKE, STRIKE))
    air(story(QUAKE, T0 - 9 * DAY))
    air(story(QUAKE, T0 + HOUR, kind="filler"))
    response = client("subscriber").post("/profiles/new/", {**FORM, "name": "", "text": "sismo"})
    assert "Last week this would have matched 1 story" in response.text
    assert not Profile.objects.exists()


def test_a_subscriber_makes_changes_and_deletes_a_profile_and_home_follows():
    air(bulletin(QUAKE, STRIKE, MATCH))
    reader = client("subscriber")

    def home():
        return [card.story.summary for card in reader.get("/").context["page"].cards]

    url = reader.post("/profiles/new/", {**FORM, "text": "sismo; greve", "save": ""}).url
    assert home() == [STRIKE, QUAKE]
    assert client("editor").get(url).status_code == client("editor").post(f"{url}delete/").status_code == 404
    reader.post(url, {**FORM, "text": "golo", "names": "", "save": ""})
    assert home() == [MATCH]
    reader.post(f"{url}delete/")
    assert home() == []


@pytest.mark.parametrize(
    "wishes", [{}, {"text": "?!"}, {"topics": ["nope"]}, {"text": "a " * 201}, {"channels": ["x"]}]
)
def test_a_profile_that_cannot_work_is_refused(wishes):
    assert "errorlist" in client("subscriber").post("/profiles/new/", {**FORM, **wishes, "save": ""}).text
    assert not Profile.objects.exists()


def test_a_search_becomes_a_profile_that_means_the_same():
    form = client("subscriber").get("/profiles/new/", {"q": "greve escolas", "topic": "education"}).context["form"]
    assert (form["text"].value(), form["topics"].value()) == ("(greve escolas)", [EDUCATION])


def test_following_an_event_alerts_on_its_later_stories():
    later = "Depois do sismo de magnitude cinco na ilha Terceira, várias casas destruídas nos Açores vão ser demolidas."
    (first,) = air(story(QUAKE, vector=embed([QUAKE])[0]))
    user = person()
    client(user).post(f"/events/{first.event}/", {"follow": ""})
    air(story(MATCH, T0 + HOUR, vector=embed([MATCH])[0]))
    air(story(later, T0 + 2 * HOUR, vector=embed([later])[0]), "sic")
    assert [alert.channel.name for alert in user.alerts.all()] == ["sic"]
    client(user).post(f"/events/{first.event}/")
    assert not user.profiles.exists()


def test_a_follow_outlives_reprocessing_and_loses_a_title_that_is_withdrawn():
    told = story(QUAKE, vector=embed([QUAKE])[0], title="Fulano acusado")
    (first,) = air(told)
    user = person()
    reader = client(user)
    reader.post(f"/events/{first.event}/", {"follow": ""})
    storage.clear(first.channel, T0, told.end)
    (again,) = air(told, run="again")
    assert again.event == first.event and "Stop following" in reader.get(f"/events/{first.event}/").text
    pages = ("/", "/profiles/", f"/profiles/{user.profiles.get().pk}/")
    assert all("Fulano" in reader.get(page).text for page in pages)
    StoryEditor(person("editor"), first.channel).withdraw(again)
    assert not any("Fulano" in reader.get(page).text for page in pages)


@pytest.mark.parametrize("asked_bytes", [0, history.MOST_ASKED_BYTES])
def test_the_home_page_gives_every_match_whether_or_not_profiles_are_too_large_to_ask_for(asked_bytes, monkeypatch):
    for name, value in {"MOST_ASKED_BYTES": asked_bytes, "RECENT_STORIES": 2, "MOST_READ_STORIES": 3}.items():
        monkeypatch.setattr(history, name, value)
    texts = [f"{text} Parte {n}." for n, text in enumerate([QUAKE, QUAKE, QUAKE, *[MATCH] * 7, STRIKE, QUAKE])]
    air(bulletin(*texts))
    user = profile(text="sismo").user
    profile(user, text="greve", exclude="médicos")
    page, shown = history.of_user(user, size=2), []
    while shown.extend(card.story.summary for card in page.cards) or page.cursor:
        page = history.of_user(user, page.cursor, size=2)
    assert shown == [text for text in reversed(texts) if MATCH not in text]


def test_the_largest_profiles_never_reach_the_index_from_the_home_page(monkeypatch):
    air(bulletin(QUAKE, STRIKE))
    coined = ["".join(letters) for letters in product("bdfglmnprt", "aeiou", "lmnrs", ["ado", "ito"])]
    user = person()
    for n in range(5):
        own = coined[100 * n : 100 * n + 100]
        profile(
            user, names=[f"Ana {one.title()}" for one in own[:50]], text=", ".join([*own[50:], "sismo"]), join="any"
        )
    monkeypatch.delattr(index, "newest")
    assert [card.matched for card in client(user).get("/").context["page"].cards] == [["sismo"]]


def test_a_null_character_in_a_name_is_refused():
    response = client("subscriber").post("/profiles/new/", {**FORM, "names": "Ana\0 Sá", "save": ""})
    assert "names" in response.context["form"].errors and not Profile.objects.exists()
