import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.stories import indexing
from appliance.stories.summaries import clauses, cuts, lexicon, repairs, syntax
from tests.stories.scripts import turns

WORDS = 'o a de que e se , ( " -- Ovar foi diz says the of killed 3 hoje 、 は …'


def told(language, *said):
    return indexing.Indexer(language).index(turns(*said, language=language))


def safe(language, sentence):
    return [clause.text for clause in clauses.of(sentence, language)]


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
        ("pt", "Segundo a acusação, o autarca recebeu dinheiro de um empreiteiro.", "segundo"),
        ("pt", "Os pilotos vão fazer greve no Natal se a empresa não subir os salários.", " se "),
        ("pt", "Não é possível baixar os impostos sem um orçamento aprovado.", "sem"),
        ("en", "If the talks fail, the port will close and the ferries will stop.", "if"),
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
        ("pt", "Tem residência em Viseu."),
        ("pt", "Ele recusou a proposta."),
        ("pt", "O ministro mentiu ao Parlamento?"),
        ("en", "If soldiers stormed the roadblock and."),
        ("en", "We have seen a lot of rain."),
        ("en", "Police say he fled on foot."),
    ],
)
def test_a_broken_sentence_gives_no_clause(language, sentence):
    assert safe(language, sentence) == []


@pytest.mark.parametrize(
    ("language", "sentence", "stated"),
    [
        ("pt", "O dia ficou marcado por uma greve que parou os comboios.", "uma greve parou os comboios"),
        ("pt", "Dados oficiais indicam que o desemprego subiu no Algarve.", "o desemprego subiu no Algarve"),
        ("en", "We are at the bank where a gunman took three hostages.", "a gunman took three hostages"),
    ],
)
def test_a_fact_is_taken_out_of_its_frame(language, sentence, stated):
    assert stated in safe(language, sentence)


@pytest.mark.parametrize(
    ("language", "sentence", "unstated"),
    [
        ("en", "The general sent a warning that an attack is imminent.", "an attack is imminent"),
        ("en", "Police did not confirm that the driver was drunk.", "the driver was drunk"),
        ("pt", "A empresa nega uma fuga que poluiu o rio.", "uma fuga poluiu o rio"),
    ],
)
def test_what_is_warned_of_or_denied_stays_in_its_frame(language, sentence, unstated):
    assert unstated not in safe(language, sentence)


@pytest.mark.parametrize(
    ("language", "sentence", "stump"),
    [
        ("pt", "O autarca classifica o plano como um fracasso.", "o autarca classifica o plano"),
        ("pt", "O bispo incentivou os fiéis a ajudar os vizinhos.", "o bispo incentivou os fiéis"),
        ("pt", "É o quinto ano em que se juntam pastores em Seia.", "em que se juntam pastores em Seia"),
        ("pt", "A obra devia ter começado mais cedo, referiu Rui Lobo.", "referiu Rui Lobo"),
        ("en", "The pilot asked the tower for permission to climb.", "the pilot asked the tower"),
    ],
)
def test_no_cut_leaves_a_stump(language, sentence, stump):
    assert stump not in safe(language, sentence)


@pytest.mark.parametrize(
    ("language", "said", "title"),
    [
        (
            "en",  # an anchor's greeting, and a hand-over
            ["Good evening, I'm Ann Price.", "A ferry has run aground near Dover.", "Tom Reed is live at the port.",
             "It was dark.", "The crew were asleep."],
            "A ferry has run aground near Dover",
        ),
        (
            "en",  # no sentence stands alone
            ["Let's talk about the housing shortage in Leeds.", "What can you tell us?",
             "Well, I think we have to build, because the housing shortage is hurting us.",
             "You see it all over Leeds."],
            "Housing shortage in Leeds",
        ),
        (
            "pt",  # the place is said in a part that is cut
            ["Na Grécia o dia ficou marcado por uma greve geral que paralisou grande parte dos transportes "
             "e das escolas."],
            "Grécia: uma greve geral paralisou grande parte dos transportes e das escolas",
        ),
        (
            "pt",
            ["Duzentos e trinta e cinco operários foram despedidos de de uma fábrica de Ovar."],
            "235 operários foram despedidos de uma fábrica de Ovar",
        ),
        (
            "pt",  # the subject follows its verb
            ["Começou em Aveiro o julgamento dos donos de uma sucateira.", "A sala estava cheia."],
            "Começou em Aveiro o julgamento dos donos de uma sucateira",
        ),
        (
            "pt",  # "nos" is not "nós"
            ["O preço do leite subiu nos Açores.", "Os lavradores queixam-se do custo das rações."],
            "O preço do leite subiu nos Açores",
        ),
        (
            "en",  # a toll needs its incident
            ["We now have pictures of a deadly crash near Leeds.", "Two men were killed.", "It was dark."],
            "Deadly crash near Leeds: two men were killed",
        ),
        (
            "en",  # a place that was said of something else stays out
            ["We saw more tension in Israel.", "Protests erupted in nearly every major city."],
            "Protests erupted in nearly every major city",
        ),
        (
            "en",  # the reader has no picture
            ["Police say this man robbed three banks in Leeds."],
            "Police say a man robbed three banks in Leeds",
        ),
        (
            "en",
            ["A mother has been charged with hiding her son from the police."],
            "A mother has been charged with hiding her son from the police",
        ),
    ],
)  # fmt: skip
def test_a_title_stands_alone(language, said, title):
    assert told(language, *said).title == title


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("The preparati preparations for the the parade", "The preparations for the parade"),
        ("A fire in D Dubai", "A fire in Dubai"),
        ("The theatre had had a bad year in Walla Walla", "The theatre had had a bad year in Walla Walla"),
        ("Plan B backers take vitamin C capsules", "Plan B backers take vitamin C capsules"),
    ],
)
def test_restarts_are_dropped(said, meant):
    assert repairs.without_restarts(said, "en") == meant


@pytest.mark.parametrize(
    ("language", "text", "is_doubted"),
    [("pt", "O Governo promete quinze casas", False), ("gl", "Hoxe abre na vila", False),
     ("en", "A judge freed her", False), ("en", "Five attack wrers planned to strike", True)],
)  # fmt: skip
def test_only_a_word_that_is_no_word_is_doubted(language, text, is_doubted):
    assert bool(repairs.doubts(text, language, repairs.uses([text]))) == is_doubted


def test_a_comma_at_a_breath_goes_and_one_after_an_opening_stays():
    found = safe("pt", "Em Lisboa, o governo entregou no parlamento, a proposta de orçamento.")
    assert "em Lisboa, o governo entregou no parlamento a proposta de orçamento" in found


def test_no_cut_falls_inside_a_noun_phrase():
    found = safe("en", "Two students have built a small solar-powered flying machine.")
    assert found == ["two students have built a small solar-powered flying machine"]


def test_with_no_fit_sentence_the_title_is_names_and_a_subject():
    said = "Eu acho que o Benfica, pronto, nós marcámos dois golos e.", "Eu sei que nós no Benfica, o campeonato é de."
    assert told("pt", *said, "A reportagem é de Ana Lobo.").title.startswith("Benfica: ")


def test_captions_get_their_case_back():
    story = told(
        "en", "THE FBI HAS ARRESTED TWO MEN IN NEW YORK.", "JOHN McCAIN SAID ON MONDAY THAT THE U.S. IS SAFER."
    )
    assert story.title == "The FBI has arrested two men in New York"
    assert story.summary == "John McCain said on Monday that the U.S. is safer."


def test_a_summary_begins_with_the_lead_though_the_title_comes_later():
    lead = "Más notícias para quem gosta de sardinha assada e de marisco."
    story = told("pt", lead, "O Governo aprovou o fim da pesca da sardinha no Algarve.")
    assert (story.title, story.summary) == ("O Governo aprovou o fim da pesca da sardinha no Algarve", lead)


def test_a_summary_never_just_repeats_the_title():
    assert told("pt", "Um incêndio destruiu um armazém em Ovar.").summary == ""


@given(
    st.sampled_from(["pt", "en", "es", "gl", "ja", "fr"]),
    st.lists(st.sampled_from(WORDS.split())),
)
def test_clauses_and_noun_phrases_add_no_word(language, words):
    sentence = " ".join(words)
    for text, risk in clauses.of(sentence, language) + clauses.noun_phrases(sentence, language):
        assert text and 0 <= risk < 1
        assert set(text.lower()) <= set(sentence.lower())


@pytest.mark.parametrize(
    "sentence",
    [
        "O atleta português terminou na 27.ª posição da maratona de Berlim, depois de uma queda.",
        "A empresa foi vendida por US$ 40 milhões a um grupo de investidores do Canadá.",
        "O Benfica venceu o Braga na 27.ª jornada do campeonato.",
    ],
)
def test_no_cut_falls_inside_a_written_word(sentence):
    nodes = syntax.parse(sentence)
    (root,) = (node for node in nodes if not node.head)
    ends = [kept[-1].text for kept, _ in cuts.endings(root, nodes, lexicon.of("pt"))]
    assert ends and not {"27", "US"} & set(ends)
