"""The edit page as a browser sends it: several boxes at once, late, twice, and by two editors."""

import pytest
from msgspec.structs import replace

from appliance.service.archive.models import Correction, MediaFile, Speaker, Story
from appliance.service.profiles.models import Profile
from appliance.service.search import filters, index
from appliance.timeline import Topic
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, person
from tests.service.forms import Form
from tests.service.test_editing import BULLETIN, EDGES, edges, said, search, stories

FOOTBALL = "medtop:20001065"
WORDS = f"words-{T0}-text"


@pytest.fixture
def aired():
    air(BULLETIN)


def page(number=0, language="en"):
    return Form(client(person("editor", language=language)), f"/editing{stories()[number].get_absolute_url()}", "edges")


def undo(correction):
    return client("editor").post(f"/editing/undo/{correction.pk}/", follow=True)


@pytest.mark.parametrize("button", ["Save these words", "Pin", "Merge with the next"])
def test_any_button_saves_every_box_and_only_those_typed_in(aired, button):
    page().press(button, {WORDS: QUAKE.replace("Terceira", "Graciosa")}, title="Terra treme")
    assert stories()[0].title == "Terra treme" and "Graciosa" in said(stories()[0])
    assert Correction.objects.get(kind="details").change == {"title": "Terra treme"}
    assert not Correction.objects.filter(kind="voice").exists()


def test_an_older_copy_keeps_the_newer_change(aired):
    older = page()
    page().press("Save", {WORDS: QUAKE.replace("Terceira", "Graciosa")}, title="Terra treme", person="Sá, Ana")
    older.press("Save", kind="filler")
    row = stories()[0]
    assert (row.title, row.kind) == ("Terra treme", "filler") and "Graciosa" in said(row)
    assert [one.text for one in row.record.entities if one.type == "person"] == ["Sá, Ana"]


def test_a_conflict_shows_both_texts_and_saving_again_is_deliberate(aired):
    older = page()
    page().press("Save", title="Deles")
    answer = older.press("Save", {WORDS: QUAKE.replace("Terceira", "Graciosa")}, title="Meu")
    assert "to “Deles”" in answer.text and Correction.objects.count() == 1
    older.after(answer, "edges").press("Save")
    assert stories()[0].title == "Meu" and "Graciosa" in said(stories()[0])


def test_typing_is_shown_back_when_its_box_has_gone(aired):
    older = page()
    page().press("Move the start", seconds=2)
    assert "no box for this: “Outra coisa”" in older.press("Save", {WORDS: "Outra coisa"}).text


def test_merge_acts_once_whether_clicked_twice_or_by_two_editors(aired):
    mine, theirs = page(), page()
    mine.press("Merge with the next")
    assert "counted once" in mine.press("Merge with the next").text
    assert "boundaries meanwhile" in theirs.press("Merge with the next").text
    assert len(stories()) == 2
    assert "Merged into" in undo(Correction.objects.get()).text
    assert "undone already" in undo(Correction.objects.get()).text


@pytest.mark.parametrize(
    ("number", "button", "seconds"), [(0, "end", 2), (1, "start", 2), (1, "end", -2), (2, "start", -2)]
)
def test_an_edge_into_a_withdrawn_story_asks_first(aired, number, button, seconds):
    page(1).press("Withdraw")
    before, form = edges(), page(number)
    answer = form.press(f"Move the {button}", seconds=seconds)
    assert "would publish" in answer.text and edges() == before and not search("professores")
    form.after(answer, "edges").press("Publish it")
    assert edges() != before and [one.withdrawn for one in stories()] == [False, True, False]


@pytest.mark.parametrize("has_media", [False, True])
def test_an_edge_cannot_pass_the_recording(aired, has_media):
    if has_media:
        MediaFile.objects.create(channel=stories()[0].channel, start=T0, end=EDGES[3], checksum="0", path="media/a.mp4")
    assert "Nothing was recorded there" in page(2).press("Move the end", seconds=600).text
    assert "Nada foi gravado" in page(0, "pt").press("Deslocar o início", seconds=-600).text
    assert not Correction.objects.exists()


def test_undoing_a_split_that_was_nudged_joins_the_story(aired):
    before = edges()
    page().press("Split")
    page().press("Move the end", seconds=-0.8)
    assert "undone with it: 1" in undo(Correction.objects.earliest("id")).text
    assert edges() == before


def test_a_merge_keeps_both_halves_topics_and_its_undoing_parts_them():
    timeline = bulletin(QUAKE, MATCH)
    air(
        replace(
            timeline,
            stories=(replace(timeline.stories[0], topics=(Topic("medtop:03000000", "", 0.9),)), timeline.stories[1]),
        )
    )
    page(1).press("Save", topics=[FOOTBALL])
    before = [one.topics for one in stories()]
    page().press("Merge with the next")
    assert {topic["id"] for topic in stories()[0].topics} == {topic["id"] for half in before for topic in half}
    undo(Correction.objects.get(kind="boundaries"))
    assert [one.topics for one in stories()] == before


def test_topics_that_cannot_be_saved_as_typed_are_queried(aired):
    page(2).press("Save", topics=[FOOTBALL])
    assert "Untick both" in page(2).press("Save", topics=[FOOTBALL]).text
    assert "No topic is ticked" in page(2).press("Save", subject="sismos").text
    new = Form(client("subscriber"), "/profiles/new/", "seen")
    assert "No topic is ticked" in new.press("Save", name="Sismos", text="sismo", subject="sismos").text
    assert Correction.objects.count() == 1 and not Profile.objects.exists()


def test_one_corrected_word_changes_only_that_word(aired):
    before = stories()[0]
    page().press("Save", {WORDS: QUAKE.replace("sismo", "abalo")})
    after = stories()[0]
    assert "sismo" in before.title + before.summary
    assert (after.title, after.summary) == (
        before.title.replace("sismo", "abalo"),
        before.summary.replace("sismo", "abalo"),
    )
    assert after.topics == before.topics


def test_a_name_reaches_every_story_of_a_turn_and_the_page_says_which():
    timeline = bulletin(QUAKE, STRIKE, MATCH)
    air(replace(timeline, turns=(replace(timeline.turns[0], end=timeline.turns[-1].end, words=tuple(timeline.words)),)))
    form = page()
    assert "where the name will show: 2" in form.html
    form.press("Save", {f"voice-{Speaker.objects.get().pk}-name": "Ana Sá"})
    assert len(index.newest(filters.speaker("Ana Sá"))) == Story.objects.count() == 3


def test_undoing_a_name_holds_although_reprocessing_recognised_the_voice(aired):
    page().press("Save", {f"voice-{Speaker.objects.get().pk}-name": "Errado"})
    Speaker.objects.update(name="Errado")
    undo(Correction.objects.get())
    assert not index.newest(filters.speaker("Errado"))


def test_a_short_password_is_refused_in_portuguese():
    user = person(language="pt")
    user.set_password("a long old password")
    user.save()
    values = {"old_password": "a long old password", "new_password1": "curta", "new_password2": "curta"}
    assert "demasiado curta" in client(user).post("/account/password/", values).text


def test_a_debate_of_hundreds_of_turns_can_be_sent(aired):
    assert "Nothing was changed." in page().press("Save these words", {f"other-{n}": "" for n in range(2000)}).text
