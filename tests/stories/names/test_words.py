import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from appliance.stories.names import features, tagger, words


@given(st.text(st.sampled_from("abcD 東ア.,。\n"), max_size=400), st.integers(1, 20))
def test_passages_are_bounded_and_hold_every_word_once(text, times):
    passages = list(words.passages(text * times))
    assert [word for passage in passages for word in passage] == words.split(text * times)
    assert all(0 < len(passage) <= words.PASSAGE_WORDS for passage in passages)


def test_an_initial_or_a_title_does_not_end_a_passage():
    passages = words.passages("Mr. George W. Bush spoke. Then he left.")
    assert [passage[0].text for passage in passages] == ["Mr", "Then"]


def test_case_is_guessed_only_where_there_is_none():
    assert features.extract(words.split("OBAMA IS IN NEW YORK"), "en").text.startswith(
        f"{features.CASELESS}Obama is in "
    )
    assert features.extract(words.split("The FBI is in town"), "en").text == "The FBI is in town"
    assert features.extract(words.split("NHKのニュースをお伝えします"), "ja").text == "NHKのニュースをお伝えします"


@given(arrays(np.float32, st.tuples(st.integers(1, 12), st.just(tagger.TAGS)), elements=st.floats(-9, 9, width=32)))
def test_any_scores_decode_to_names_that_do_not_overlap(scores):
    end = -1
    for first, last, _, confidence in tagger.decode(scores):
        assert end < first <= last < len(scores)
        assert 0 <= confidence <= 1
        end = last
