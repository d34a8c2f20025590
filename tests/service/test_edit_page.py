"""The forms in a story's page, as a browser sends them: late, twice, and by two editors."""

import random

import pytest
from msgspec.structs import replace

from appliance.service.archive import transcripts
from appliance.service.archive.models import Correction, MediaFile, Speaker, Story
from appliance.service.editing import merges
from appliance.service.profiles.models import Profile
from appliance.service.search import filters, index
from appliance.timeline import Topic
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, person, story
from tests.service.forms import Form
from tests.service.test_editing import BULLETIN, EDGES, edges, reprocess, said, search, stories

FOOTBALL = "medtop:20001065"
WORDS, VOICE, DETAILS, NUDGE, MARK = (f'value="{action}"' for action in ("words", "voice", "details", "nudge", "mark"))
NEXT = "Merge with the next"


@pytest.fixture
def aired():
    air(BULLETIN)


def box(holding, number=0, language="en"):
    return Form(client(person("editor", language=language)), stories()[number].get_absolute_url(), holding)


def undo(correction):
    return client("editor").post(f"/editing/undo/{correction.pk}/", follow=True)


def names():
    return [[one.name for one in part.speakers] for part in transcripts.read_many(stories())]


def test_the_forms_are_for_editors_and_the_edit_address_still_opens_them(aired):
    page = stories()[0].get_absolute_url()
    assert "data-sent" not in client("subscriber").get(page).text
    assert WORDS in client("editor").get(f"/editing{page}").text


def test_an_older_copy_keeps_the_newer_change(aired):
    older = box(DETAILS)
    box(DETAILS).press("Save", title="Terra treme", person="Sá, Ana")
    older.press("Save", kind="filler")
    row = stories()[0]
    assert (row.title, row.kind) == ("Terra treme", "filler")
    assert [one.text for one in row.record.entities if one.type == "person"] == ["Sá, Ana"]


def test_the_log_says_what_changed_in_the_reader_s_language(aired):
    box(DETAILS).press("Save", title="Terra treme", kind="filler")
    box(VOICE).press("Name the whole voice", name="Rui Paz", gender="male")
    log = client(person("editor", language="pt")).get("/editing/").text
    assert all(change in log for change in ("Título → Terra treme", "→ Separador", "Género → Masculino"))


def test_two_editors_correct_different_words_of_one_turn(aired):
    older = box(WORDS)
    box(WORDS).press("Save", text=QUAKE.replace("Terceira", "de São Jorge"))
    older.press("Save", text=QUAKE.replace("cinco", "seis"))
    assert said(stories()[0]) == QUAKE.replace("Terceira", "de São Jorge").replace("cinco", "seis")


def test_a_merge_of_words_loses_neither_side():
    chance, base = random.Random(1), [f"w{number}" for number in range(12)]
    for _ in range(200):
        mine, theirs = (list(base), list(base))
        for text, new in ((mine, "mine"), (theirs, "theirs")):
            at = chance.randrange(12)
            text[at : at + chance.randrange(3)] = [new]
        both = merges.merge(*map(" ".join, (base, mine, theirs)))
        assert both is None or set(both.split()) == set(mine) & set(theirs) | {"mine", "theirs"}


@pytest.mark.parametrize(
    ("holding", "button", "field", "theirs", "mine"),
    [
        (DETAILS, "Save", "title", "Deles", "Meu"),
        (WORDS, "Save", "text", QUAKE.replace("cinco", "seis"), QUAKE.replace("cinco", "sete")),
        (VOICE, "Name the whole voice", "name", "Rita", "Ana"),
        (VOICE, "Name this turn only", "name", "Rita", "Ana"),
    ],
)
def test_a_conflict_shows_both_texts_and_saving_again_is_deliberate(aired, holding, button, field, theirs, mine):
    older = box(holding)
    box(holding).press(button, {field: theirs})
    answer = older.press(button, {field: mine})
    assert f"to “{theirs}”" in answer.text and Correction.objects.count() == 1
    older.after(answer, holding).press(button)
    assert box(holding).values[field] == [mine]


def test_words_go_to_their_time_although_the_story_was_cut_meanwhile(aired):
    older = box(WORDS)
    client("editor").post(older.url, {"action": "split", "at": T0 + 13 * 400})
    older.press("Save", text=QUAKE.replace("Um", "Outro").replace("casas", "ruas"))
    assert " ".join(map(said, stories()[:2])) == QUAKE.replace("Um", "Outro").replace("casas", "ruas")


def test_merge_acts_once_whether_clicked_twice_or_by_two_editors(aired):
    mine, theirs = box(NEXT), box(NEXT)
    mine.press(NEXT)
    assert "counted once" in mine.press(NEXT).text
    assert "boundaries meanwhile" in theirs.press(NEXT).text
    assert len(stories()) == 2
    assert "Merged into" in undo(Correction.objects.get()).text
    assert "undone already" in undo(Correction.objects.get()).text


@pytest.mark.parametrize(
    ("number", "button", "seconds"), [(0, "end", 2), (1, "start", 2), (1, "end", -2), (2, "start", -2)]
)
def test_an_edge_into_a_withdrawn_story_asks_first(aired, number, button, seconds):
    box(MARK, 1).press("Withdraw")
    before, form = edges(), box(NUDGE, number)
    answer = form.press(f"Move the {button}", seconds=seconds)
    assert "would publish" in answer.text and edges() == before and not search("professores")
    form.after(answer, NUDGE).press("Publish it")
    assert edges() != before and [one.withdrawn for one in stories()] == [False, True, False]


@pytest.mark.parametrize("has_media", [False, True])
def test_an_edge_cannot_pass_the_recording(aired, has_media):
    if has_media:
        MediaFile.objects.create(channel=stories()[0].channel, start=T0, end=EDGES[3], checksum="0", path="media/a.mp4")
    assert "Nothing was recorded there" in box(NUDGE, 2).press("Move the end", seconds=600).text
    assert "Nada foi gravado" in box(NUDGE, 0, "pt").press("Deslocar o início", seconds=-600).text
    assert not Correction.objects.exists()


def test_undoing_a_split_that_was_nudged_joins_the_story(aired):
    before = edges()
    box(WORDS).press("Save", split=T0 + 13 * 400)
    box(NUDGE).press("Move the end", seconds=-0.8)
    assert "undone with it: 1" in undo(Correction.objects.earliest("id")).text
    assert edges() == before


def test_the_undo_beside_saved_takes_back_all_that_was_saved(aired):
    form = box(WORDS)
    answer = form.press("Save", text=QUAKE.replace("Um", "Outro").replace("casas", "ruas"), split=T0 + 13 * 400)
    assert Correction.objects.count() == 3
    form.after(answer, 'name="with"').press("Undo")
    assert said(stories()[0]) == QUAKE and len(stories()) == 3


def test_undoing_what_was_corrected_again_leaves_no_mixture_and_says_so(aired):
    box(WORDS).press("Save", text=QUAKE.replace("Terceira", "de São Jorge"))
    box(WORDS).press("Save", text=QUAKE.replace("Terceira", "de São Miguel"))
    assert "undone with it: 1" in undo(Correction.objects.earliest("id")).text and said(stories()[0]) == QUAKE
    for title in ("Um", "Dois"):
        box(DETAILS).press("Save", title=title)
    assert "still holds" in undo(Correction.objects.get(change__title="Um")).text


def test_a_merge_keeps_both_halves_topics_and_its_undoing_parts_them():
    timeline = bulletin(QUAKE, MATCH)
    air(
        replace(
            timeline,
            stories=(replace(timeline.stories[0], topics=(Topic("medtop:03000000", "", 0.9),)), timeline.stories[1]),
        )
    )
    box(DETAILS, 1).press("Save", topics=[FOOTBALL])
    before = [one.topics for one in stories()]
    box(NEXT).press(NEXT)
    assert {topic["id"] for topic in stories()[0].topics} == {topic["id"] for half in before for topic in half}
    undo(Correction.objects.get(kind="boundaries"))
    assert [one.topics for one in stories()] == before


def test_topics_that_cannot_be_saved_as_typed_are_queried(aired):
    box(DETAILS, 2).press("Save", topics=[FOOTBALL])
    assert "Untick both" in box(DETAILS, 2).press("Save", topics=[FOOTBALL]).text
    assert "No topic is ticked" in box(DETAILS, 2).press("Save", subject="sismos").text
    new = Form(client("subscriber"), "/profiles/new/", "seen")
    assert "No topic is ticked" in new.press("Save", name="Sismos", text="sismo", subject="sismos").text
    assert Correction.objects.count() == 1 and not Profile.objects.exists()


def test_one_corrected_word_changes_only_that_word(aired):
    before = stories()[0]
    box(WORDS).press("Save", text=QUAKE.replace("sismo", "abalo"))
    after = stories()[0]
    assert "sismo" in before.title + before.summary
    assert (after.title, after.summary) == (
        before.title.replace("sismo", "abalo"),
        before.summary.replace("sismo", "abalo"),
    )
    assert after.topics == before.topics


@pytest.fixture
def one_turn():
    """It runs through three stories."""
    timeline = bulletin(QUAKE, STRIKE, MATCH)
    air(replace(timeline, turns=(replace(timeline.turns[0], end=timeline.turns[-1].end, words=tuple(timeline.words)),)))


def test_a_name_reaches_every_story_of_a_turn_and_the_page_says_which(one_turn):
    form = box(VOICE)
    assert "Stories: 3." in form.html and "O Benfica venceu" in form.html
    form.press("Name the whole voice", name="Ana Sá")
    assert len(index.newest(filters.speaker("Ana Sá"))) == Story.objects.count() == 3
    box(VOICE, 2).press("Name the whole voice", name="Ana Paz")
    assert len(index.newest(filters.speaker("Ana Paz"))) == 3 and not index.newest(filters.speaker("Ana Sá"))


def test_a_moved_turn_is_searched_outlasts_renaming_and_reprocessing_and_can_be_undone(one_turn):
    box(VOICE, 1).press("Name this turn only", name="Rui Paz", gender="male")
    assert "Stories: 2." in box(VOICE).html and "Os professores" not in box(VOICE).html
    box(VOICE).press("Name the whole voice", name="Ana Sá")
    assert names() == [["Ana Sá"], ["Rui Paz"], ["Ana Sá"]]
    reprocess()
    assert names() == [["Ana Sá"], ["Rui Paz"], ["Ana Sá"]]
    assert index.newest(filters.speaker("Rui Paz")) == [stories()[1].pk]
    assert "Rui Paz" in client("subscriber").get(f"{stories()[1].get_absolute_url()}download/xml").text
    undo(Correction.objects.get(kind="turn"))
    assert names() == [["Ana Sá"]] * 3 and not index.newest(filters.speaker("Rui Paz"))


def test_a_turn_that_goes_to_another_speaker_of_the_story_joins_them():
    first, second = story(QUAKE, name="Ana Sá"), story(STRIKE, EDGES[1], speaker="S2", name="Rui Paz")
    speakers = (*first.speakers, replace(second.speakers[0], gender="male"))
    whole = replace(first.stories[0], end=second.end)
    air(replace(second, speakers=speakers, turns=first.turns + second.turns, stories=(whole,)))
    box(VOICE).press("Name this turn only", name="Rui Paz")
    assert [(one.name, one.gender) for one in transcripts.read_many(stories())[0].speakers] == [("Rui Paz", "male")]


def test_undoing_a_name_holds_although_reprocessing_recognised_the_voice(aired):
    box(VOICE).press("Name the whole voice", name="Errado")
    Speaker.objects.update(name="Errado")
    undo(Correction.objects.get())
    assert not index.newest(filters.speaker("Errado"))


def test_a_short_password_is_refused_in_portuguese():
    user = person(language="pt")
    user.set_password("a long old password")
    user.save()
    values = {"old_password": "a long old password", "new_password1": "curta", "new_password2": "curta"}
    assert "demasiado curta" in client(user).post("/account/password/", values).text


@pytest.mark.parametrize(
    "values",
    [
        {"action": "words"},
        {"action": "words", "start": 9, "end": 1},
        {"action": "words", "start": 1, "end": 9, "text": "\0"},
        {"action": "voice", "speaker": "x", "start": T0},
        {"action": "voice", "only": "on", "start": 1, "end": 9},
        {"action": "nudge", "seconds": "nan"},
        {"action": "details", "topics": "none"},
    ],
)
def test_a_senseless_form_is_refused(aired, values):
    answer = client("editor").post(f"/editing{stories()[0].get_absolute_url()}", values, follow=True)
    assert "Nothing was saved." in answer.text and not Correction.objects.exists()
