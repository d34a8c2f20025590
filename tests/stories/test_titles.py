import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories import indexing
from appliance.stories.summaries import clauses
from tests.stories.scripts import turns

WORDS = 'o a de que e se , ( " -- Ovar foi diz says the of killed 3 hoje 、 は …'


def told(language, *said):
    return indexing.Indexer(language).index(turns(*said, language=language))


def safe(language, sentence):
    return [clause.text for clause in clauses.of(sentence, language, 90) if clause.risk < 1]


@pytest.mark.parametrize(
    ("language", "lead", "title"),
    [
        (
            "pt",
            "Os enfermeiros do Hospital de Ovar começaram uma greve de três dias, que já obrigou a adiar dezenas de "
            "cirurgias e de consultas.",
            "Os enfermeiros do Hospital de Ovar começaram uma greve de três dias",
        ),
        (
            "pt",
            "Depois de uma longa noite de negociações em Bruxelas, os ministros das Pescas aprovaram as quotas.",
            "Os ministros das Pescas aprovaram as quotas",
        ),
        (
            "pt",  # as a recogniser punctuates
            "Os pescadores da Nazaré, bloquearam a entrada do porto exigem apoios para o gasóleo e querem ser ouvidos.",
            "Os pescadores da Nazaré bloquearam a entrada do porto",
        ),
        (
            "en",
            "Ann Price, the mayor of Leeds for the past eleven years, has resigned over a housing scandal, and an "
            "election will be held in May.",
            "Ann Price has resigned over a housing scandal",
        ),
        (
            "es",
            "El Gobierno ha aprobado una subida del salario mínimo, que beneficiará a dos millones de trabajadores.",
            "El Gobierno ha aprobado una subida del salario mínimo",
        ),
        (
            "gl",
            "Un incendio queimou trescentas hectáreas en Verín, e os veciños de dúas aldeas deixaron as súas casas.",
            "Un incendio queimou trescentas hectáreas en Verín",
        ),
    ],
)
def test_a_long_lead_is_cut_to_the_clause_that_tells_the_news(language, lead, title):
    story = told(language, lead)
    assert (story.title, story.summary) == (title, lead)


def test_a_japanese_title_keeps_its_subject_and_its_verb():
    middle = (
        "物価の上昇が長引いて家計の負担が重くなっていることを受けて、与党との協議や専門家からの聞き取りを重ねた結果、"
    )
    title = told("ja", f"政府は、{middle}来年の春から電気料金の補助を再開することを決めました。").title
    assert title.startswith("政府は、") and title.endswith("決めました") and len(title) < 60


@pytest.mark.parametrize(
    ("language", "sentence", "needed"),
    [
        ("pt", "A oposição diz que o ministro mentiu ao Parlamento.", "diz"),
        ("pt", "Segundo a acusação, o autarca recebeu dinheiro de um empreiteiro.", "Segundo"),
        ("pt", "Os pilotos vão fazer greve no Natal se a empresa não subir os salários.", " se "),
        ("pt", "Não é possível baixar os impostos sem um orçamento aprovado.", "sem"),
        ("en", "Prosecutors say the mayor took bribes from a builder.", "say"),
        ("en", "The plant will close in March unless a buyer is found.", "unless"),
    ],
)
def test_no_cut_turns_a_claim_or_a_condition_into_a_fact(language, sentence, needed):
    assert all(needed in text for text in safe(language, sentence))


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("pt", "A associação garante que pelo menos em trinta praias."),
        ("pt", "Porque os bombeiros chegaram tarde."),
        ("en", "Where soldiers stormed the roadblock and."),
    ],
)
def test_a_broken_sentence_gives_no_clause(language, sentence):
    assert safe(language, sentence) == []


def test_no_cut_falls_inside_a_noun_phrase():
    found = safe("en", "Two students have built a small solar-powered flying machine.")
    assert found == ["Two students have built a small solar-powered flying machine"]


def test_with_no_fit_sentence_the_title_is_names_and_a_subject():
    said = "Eu acho que o Benfica, pronto, nós marcámos dois golos e.", "Eu sei que nós no Benfica, o campeonato é de."
    assert told("pt", *said, "A reportagem é de Ana Lobo.").title.startswith("Benfica: ")


def test_captions_get_their_case_back():
    story = told(
        "en", "THE FBI HAS ARRESTED TWO MEN IN NEW YORK.", "JOHN McCAIN SAID ON MONDAY THAT THE U.S. IS SAFER."
    )
    assert story.title == "The FBI has arrested two men in New York"
    assert story.summary == "John McCain said on Monday that the U.S. is safer."


def test_a_summary_never_just_repeats_the_title():
    assert told("pt", "Um incêndio destruiu um armazém em Ovar.").summary == ""


@given(
    st.sampled_from(["pt", "en", "es", "gl", "ja", "fr"]),
    st.lists(st.sampled_from(WORDS.split())),
)
def test_clauses_are_short_and_add_no_word(language, words):
    sentence = " ".join(words)
    for text, _ in clauses.of(sentence, language, 30):
        assert 0 < len(text) <= 30
        assert set(text.lower()) <= set(sentence.lower())
