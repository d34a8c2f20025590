import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import examples
from appliance.cli import main
from appliance.stories import indexing
from appliance.timeline import Story
from tests.stories.scripts import timeline, turns

LEAD = "Um incêndio destruiu esta noite um armazém de madeiras em Ovar."
BODY = ["As chamas foram combatidas por sessenta bombeiros.", "O fogo obrigou a evacuar dez casas junto ao armazém."]


@pytest.fixture(scope="module")
def indexer():
    return indexing.Indexer("pt")


def test_a_story_is_described_without_its_greetings_and_hand_overs(indexer):
    said = turns(
        "Boa noite, bem-vindos.", "E " + LEAD[0].lower() + LEAD[1:], "A reportagem é de Ana Lobo.", BODY[0],
        "Eu nem sei o que lhe diga.", BODY[1], "Ana Lobo, RTP, Ovar.", "Obrigado, Ana.", language="pt",
    )  # fmt: skip
    story = indexer.index(said)
    assert (story.start, story.end) == (0, said[-1].end)
    assert (story.title, story.summary) == (LEAD[:-1], " ".join(BODY))
    assert "medtop:03000000" in [topic.id for topic in story.topics]
    assert "Ovar" in [entity.text for entity in story.entities]
    assert np.linalg.norm(story.vector) == pytest.approx(1, abs=1e-4)


def test_a_misheard_sentence_gives_way_to_a_sure_one(indexer):
    first, *rest = turns(LEAD, *BODY, language="pt")
    doubtful = replace(first, words=tuple(replace(word, confidence=0.3) for word in first.words))
    assert indexer.index([doubtful, *rest]).title == "Ovar: o fogo obrigou a evacuar dez casas junto ao armazém"


def test_stumbles_and_studio_talk_are_left_out_though_the_summary_is_then_short(indexer):
    unfit = [
        "Lhe as chamas de da do armazém foram combatidas pelos.",
        "Como viram, o fogo no armazém está aqui ao lado.",
    ]
    story = indexer.index(turns(LEAD, *unfit, BODY[1], language="pt"))
    assert (story.title, story.summary) == (LEAD[:-1], BODY[1])


def test_the_stray_end_of_the_story_before_is_not_the_title(indexer):
    story = indexer.index(turns("Uma tarde de festa para os adeptos.", LEAD, *BODY, language="pt"))
    assert (story.title, story.summary) == (LEAD[:-1], " ".join(BODY))


def test_a_brief_is_titled_by_its_opening(indexer):
    said = "Os professores estão em greve por melhores salários.", "Muitas escolas fecharam hoje em Ovar e no Porto."
    assert indexer.index(turns(*said, language="pt")).title == said[0][:-1]


def test_a_headline_with_no_full_stop_is_a_sentence_of_its_own(indexer):
    story = indexer.index(turns("Incêndio destrói armazém de madeiras em Ovar", *BODY, language="pt"), paragraphs=True)
    assert story.title == "Incêndio destrói armazém de madeiras em Ovar"


def test_japanese_sentences_are_joined_without_spaces():
    said = [
        "こんばんは。",
        "けさ、長野県で普通列車が脱線しました。",
        "この事故で乗客八人が軽いけがをしました。",
        "列車は夜まで運転を見合わせます。",
    ]
    story = indexing.Indexer("ja").index(turns(*said, language="ja"))
    assert (story.title, story.summary) == (said[1][:-1], said[2] + said[3])


def test_fillers_match_no_profile(indexer):
    story = indexer.index(turns(LEAD, language="pt"), "filler")
    assert (story.kind, story.title, story.topics, story.entities) == ("filler", LEAD[:-1], (), ())


def test_no_words_give_an_empty_story_and_a_grunt_gives_none(indexer):
    assert indexer.index([]) == Story(0, 0)
    assert indexing.step(indexing.State(), timeline("Mm-hmm."), indexer, final=True)[1] == []


@given(
    st.lists(
        st.sampled_from(["Boa noite.", "E", "fogo", "<b>", "?", "…", "Ovar,", "台風", "x" * 300, LEAD]),
        min_size=1,
        max_size=9,
    )
)
def test_any_text_gets_a_title_made_of_its_own_words_and_its_subject(indexer, parts):
    story = indexer.index(turns(" ".join(parts), language="pt"))
    assert 0 < len(story.title) <= 90
    own = " ".join([*parts, *(topic.label for topic in story.topics), ":,…"]).lower()
    assert all(word.strip(":,…") in own for word in story.title.lower().split())


def test_the_example_bulletin_is_cut_where_its_script_says(tmp_path):
    assert not main(["process", str(examples.BULLETIN), "--out", str(tmp_path), "--jingles", str(examples.JINGLES)])
    found, wanted = (
        json.loads(path.read_text("utf-8"))["stories"] for path in (tmp_path / "bulletin.json", examples.TRUTH)
    )
    assert found[0]["kind"] == "filler"
    starts = [[story["start"] for story in stories if story["kind"] == "story"] for stories in (found, wanted)]
    assert starts[0] == pytest.approx(starts[1], abs=1)
