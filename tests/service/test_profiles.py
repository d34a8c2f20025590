"""Writing a profile, and what it then matches."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance.service.archive import transcripts
from appliance.service.clock import DAY, HOUR
from appliance.service.profiles import compiler
from appliance.service.profiles.matcher import matching
from appliance.service.profiles.models import Profile
from appliance.service.search import syntax
from appliance.service.search.document import Document
from appliance.stories import places
from appliance.stories.vectors import embed
from appliance.timeline import Topic
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, person, profile, story

EDUCATION, LABOUR, SPORT = "medtop:05000000", "medtop:09000000", "medtop:15000000"
TOKENS = ["greve", "escolas", "em", "sismo", "golo", "OR", "OR", "NOT", "(", ")", '"']
FORM = {"name": "Mine", "topics_join": "any", "join": "all", "delivery": "immediate"}


def document(timeline):
    (row,) = air(timeline, alert=False)
    return Document(row, transcripts.read_many([row])[0])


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
    assert [users[user] for user in sorted(matching(strike))] == yes


@pytest.mark.parametrize(
    ("wanted", "said", "matches"),
    [
        ("Zelensky", "Volodymyr Zelenski", True),
        ("Volodymyr Zelenskyy", "Volodimir Selenski", True),
        ("Netanyahu", "Netaniau", True),
        ("Gyökeres", "Guiókeres", True),
        ("Montenegro", "Montenigro", True),
        ("Fernando Santos", "Fernanda Santos", False),
        ("Rui Costa", "Rui Rocha", False),
        ("Soares", "Seares", False),
    ],
)
def test_names_match_near_spellings(wanted, said, matches):
    profile(names=[wanted])
    assert bool(matching(document(story(f"Hoje {said} falou.", entities=[(said, "person")])))) == matches


@pytest.mark.parametrize(
    ("wanted", "said", "sure", "matches"),
    [
        ("Daniel Okafor", "Daniel Ockeffer", False, True),
        ("Ingrid Lindqvist", "Ingrid Lindvest", False, True),
        ("Daniel Okafor", "Daniel Ockeffer", True, False),
        ("Daniel Okafor", "David Ockeffer", False, False),
        ("Okafor", "Daniel Ockeffer", False, False),
        ("Ana Pereira", "Ana Parra", False, False),
    ],
)
def test_a_full_name_matches_a_doubtful_guess_at_its_surname(wanted, said, sure, matches):
    profile(names=[wanted])
    heard = story(f"Hoje {said} falou.", entities=[(said, "person")], doubtful=[] if sure else said.split()[1:])
    assert bool(matching(document(heard))) == matches


@pytest.mark.parametrize(
    ("best", "branch", "matches"), [(0.9, 0.3, False), (0.9, 0.5, True), (0.9, 0.9, True), (0.4, 0.3, True)]
)
def test_a_topic_alerts_unless_its_branch_is_far_behind_the_best(best, branch, matches):
    teachers = "medtop:20000416"
    profile(topics=[teachers])
    told = story(STRIKE)
    topics = Topic(LABOUR, "", best), Topic(EDUCATION, "", branch), Topic(teachers, "", 0.3), Topic("gone", "", 0.1)
    assert bool(matching(document(replace(told, stories=(replace(told.stories[0], topics=topics),))))) == matches


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(
        st.sampled_from(TOKENS),
        min_size=1,
        max_size=7,
    )
)
def test_a_story_has_a_key_of_every_profile_that_it_matches(strike, tokens):
    tree = syntax.parse(" ".join(tokens))
    assert not strike.matches(tree) or compiler.keys(tree) & strike.keys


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
    assert (form["text"].value(), form["topics"].value()) == ("greve AND escolas", [EDUCATION])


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


def test_a_null_character_in_a_name_is_refused():
    response = client("subscriber").post("/profiles/new/", {**FORM, "names": "Ana\0 Sá", "save": ""})
    assert "names" in response.context["form"].errors and not Profile.objects.exists()
