"""The texts are model-written, and are not among the examples that the weights were trained on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import NewswatchError
from appliance.stories import thesaurus, topics, vectors
from appliance.stories.topics import examples
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.weights import Weights
from appliance.timeline import Word

HEADLINES = {
    1: ("Romance de estreia de jovem autora esgota três edições", "Orchestra opens its season with a new symphony"),
    2: ("Detidos três suspeitos de assaltos a residências", "Jury finds accountant guilty of murdering his partner"),
    3: ("Choque entre dois camiões faz três feridos graves", "Dozens missing after a landslide buries a village"),
    4: ("Lucros da banca sobem para máximos de dez anos", "Shares slide as the retailer warns on profits"),
    5: ("Escolas recebem alunos com novos horários", "Universities raise tuition fees for new students"),
    6: ("Poluição ameaça habitats do estuário", "Carbon emissions must halve to curb warming, report says"),
    7: ("Casos de gripe disparam e médicos pedem vacinação", "Doctors warn of a rise in diabetes"),
    8: ("Príncipe e princesa mostram o bebé aos fãs", "Lost parrot is reunited with its owner after five years"),
    9: ("Sindicato convoca greve por aumentos salariais", "Unions reject the pay offer and call a strike"),
    10: ("Seis hotéis com piscina para umas férias no campo", "An easy recipe for a summer picnic"),
    11: ("Oposição chumba proposta do Governo no parlamento", "Voters go to the polls in a snap election"),
    12: ("Bispo preside à missa no santuário", "Pope leads prayers for pilgrims at the Vatican"),
    13: ("Astrónomos descobrem planeta com água", "New chip makes phones run AI models faster"),
    14: ("Aumenta o número de pessoas sem-abrigo e em pobreza", "Birth rate falls as the population ages"),
    15: ("Avançado bisa e dá a vitória aos visitantes", "Teenager wins her first tennis title"),
    16: ("Exército bombardeia cidade e rompe o cessar-fogo", "Rebels shell army positions near the border"),
    17: ("Chuva e descida das temperaturas a partir de terça", "Sunny start tomorrow, with showers and wind later"),
}
MATCH = "O Braga ganhou ao Estoril por três golos a um. O avançado marcou de penálti perto do fim."
QUAKE = "Um forte sismo destruiu centenas de casas no Chile. As equipas de resgate procuram sobreviventes."
TALK = "Boa noite. Pois, eu não sei bem, foi tudo muito depressa. Vamos ver como corre, não é? Obrigado, Joana. "
SPORT, DISASTER, FOOTBALL, EARTHQUAKE = (f"medtop:{n}" for n in ("15000000", "03000000", "20001065", "20000153"))
SITE = "id;pai;nome\nd;;Desporto\nf;d;Futebol\nt;d;Ténis\nc;;Catástrofes\ne;;Economia\nq;;Queijo da Serra\n"


def ids(text, classifier=None):
    return [topic.id for topic in (classifier or topics.load()).topics(TextFeatures.of_text(text), "pt")]


@pytest.mark.parametrize(("number", "text"), [(n, text) for n, texts in HEADLINES.items() for text in texts])
def test_every_top_level_topic(number, text):
    assert ids(text)[0] == f"medtop:{number:02}000000"


@pytest.mark.parametrize(
    "text",
    [
        QUAKE,
        QUAKE.upper(),
        QUAKE.lower().replace(".", ""),
        TALK * 4 + QUAKE + " " + TALK * 4,
        "A strong quake has destroyed hundreds of homes in Chile.",
        "Un fuerte terremoto destruye cientos de casas en Chile.",
        "Un forte terremoto destrúe centos de casas en Chile.",
        "チリで強い地震がありました。多くの住宅が倒壊しています。",
    ],
)
def test_a_subtopic_in_any_language_and_style(text):
    found = ids(text)
    assert found[0] == DISASTER
    assert EARTHQUAKE in found


def test_two_subjects_give_two_topics():
    assert {SPORT, FOOTBALL, DISASTER, EARTHQUAKE} <= set(ids(f"{MATCH} {QUAKE}"))


@pytest.mark.parametrize(
    "text",
    [
        "A Suécia venceu o Campeonato do Mundo de bowling. Portugal não chegou à final. A equipa ficou em sexto.",
        "O português perdeu na segunda ronda do torneio. Foi derrotado pelo espanhol em dois sets. O jogo foi longo.",
    ],
)
def test_another_sport_is_not_taken_for_football(text):
    assert ids(text)[0] == SPORT
    assert FOOTBALL not in ids(text)


def test_a_report_from_a_place_is_not_about_travel():
    text = (
        "A ilha do Pico tem uma nova área protegida. Fica na costa norte, no concelho de São Roque. Chega-se de barco."
    )
    assert "medtop:20000563" not in ids(text)


def test_football_is_not_taken_for_its_varieties():
    assert ids(MATCH) == [SPORT, "medtop:20000822", FOOTBALL]


@pytest.mark.parametrize("text", ["", "… 12 !", "Boa noite.", TALK])
def test_talk_about_nothing_has_no_topic(text):
    assert ids(text) == []


@pytest.mark.parametrize(("doubted", "best"), [(0, DISASTER), (1, SPORT)])
def test_doubtful_words_count_for_less(doubted, best):
    texts = [MATCH, QUAKE]
    said = [[Word(word, 0, 0, 0.2 if n == doubted else 1) for word in text.split()] for n, text in enumerate(texts)]
    found = topics.load().assign(said, vectors.embed(texts), "en")
    assert [topic.id for topic in found if topic.id in (SPORT, DISASTER)] == [best]
    assert found[0].label == thesaurus.load().label(best, "en")


@given(st.lists(st.sampled_from([MATCH, QUAKE, TALK, *sum(HEADLINES.values(), ())]) | st.text(max_size=20), max_size=4))
def test_topics_are_best_first_and_follow_their_ancestors(texts):
    found = topics.load().topics(TextFeatures.of_text(". ".join(texts)), "pt")
    scores, listed = [topic.score for topic in found], [topic.id for topic in found]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)
    assert all(set(thesaurus.load().ancestors(id)) <= set(listed[:n]) for n, id in enumerate(listed))


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("Benfica", "futebol"),
        ("quanto custa comprar casa", "mercado da habitação"),
        ("SAUDE", "saúde"),
        ("meteorol", "meteorologia"),
        ("earthquakes", "sismo"),
        ("地震", "sismo"),
    ],
)
def test_suggestions_for_a_subscribers_own_words(typed, label):
    assert topics.load().suggest(typed, "pt")[0].label == label


def test_no_suggestions_for_nonsense():
    assert [topics.load().suggest(typed, "pt") for typed in ("", " ?! ", "xyzzy qwk")] == [(), (), ()]


def test_a_sites_thesaurus_works_from_its_labels(tmp_path, monkeypatch):
    for name in ("first.csv", "second.csv"):
        (tmp_path / name).write_text(SITE, "utf-8")
    site = topics.load(tmp_path / "first.csv")
    assert ids(MATCH, site) == ["d", "f"]
    assert ids(QUAKE, site)[0] == "c"
    assert ids("O queijo da serra curado leva leite de ovelha e cardo.", site)[0] == "q"
    monkeypatch.setattr(vectors, "embed", None)  # the same content is not embedded again
    assert np.array_equal(topics.load(tmp_path / "second.csv").weights.names, site.weights.names)


def test_weights_follow_a_growing_thesaurus_and_give_way_to_a_new_one(tmp_path):
    table, weights = tmp_path / "site.csv", tmp_path / "topics.npz"
    table.write_text(SITE, "utf-8")
    weights.write_bytes(topics.load(table).weights.pack())
    table.write_text(SITE + "s;c;Sismos\n", "utf-8")
    assert ids(QUAKE, topics.load(table, weights)) == ["c", "s"]
    assert topics.load(None, weights) is topics.load()


def test_absent_weights_are_the_shipped_ones_and_damaged_ones_are_named(tmp_path):
    path = tmp_path / "topics.npz"
    assert topics.load(None, path) is topics.load()
    for damaged in (b"", b"text", topics.SHIPPED.read_bytes()[:100_000]):
        path.write_bytes(damaged)
        with pytest.raises(NewswatchError, match=r"topics\.npz does not hold topic weights"):
            topics.load(None, path)


def test_the_shipped_weights_and_examples_belong_to_the_shipped_thesaurus():
    weights = Weights.read(topics.SHIPPED)
    assert weights.thesaurus == thesaurus.load().digest
    assert {id for example in examples.texts() + examples.keywords() for id in example.topics} <= set(weights.ids)


@pytest.mark.parametrize(
    "text",
    [
        "Arsenal have bought a new striker for a record fee. He scored twenty goals in the league last season.",
        "The holders are out of the cup. They had a defender sent off, and lost to a header in stoppage time.",
    ],
)
def test_football_is_known_without_being_named(text):
    assert FOOTBALL in ids(text)


def test_weights_that_were_trained_without_exemplars_still_serve(tmp_path):
    with np.load(topics.SHIPPED) as saved:
        earlier = {name: saved[name] for name in saved if not name.startswith(("exemplars", "opinions"))}
    np.savez(tmp_path / "topics.npz", **earlier)
    assert ids(QUAKE, topics.load(None, tmp_path / "topics.npz"))[0] == DISASTER
