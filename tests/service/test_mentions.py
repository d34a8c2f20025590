"""What counts as a mention. Each case is put to search, the chart, the preview, the home page and the alerts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance import phonetics
from appliance.service.alerts import content
from appliance.service.profiles import compiler, history
from appliance.service.search import analyser, concordance, coverage, results
from appliance.service.search.forms import SearchForm
from appliance.timeline import Spot
from tests.service.builders import PACE, air, profile, story

SURE, POSSIBLE, NO = "sure", "possible", None


def verdict(asked, said, language="pt", field="text", only_sure=False, **options):
    """A word that ends in ? was doubtful. All the views must give the same answer."""
    wish = compiler.as_entry(asked) if field == "text" else [asked]
    mine = profile(**{field: wish}, only_sure=only_sure)
    doubtful = [word.rstrip("?") for word in said.split() if word.endswith("?")]
    air(story(said.replace("?", ""), language=language, doubtful=doubtful, **options))
    form = SearchForm({{"text": "q", "names": "name", "places": "place"}[field]: asked, "only_sure": only_sure})
    assert form.is_valid(), form.errors
    views = [
        results.page(form, results.find(form)).cards,
        history.last_week(mine).cards,
        history.of_user(mine.user).cards,
        [told.card for told in content.latest(mine.user, None)[0]],
    ]
    found = [[card.mentions for card in cards] for cards in views]
    assert found == found[:1] * len(views)
    (counted,) = coverage.Coverage([form]).total().figures
    assert counted.values["stories"] == len(found[0])
    assert concordance.page(form).total == counted.values["mentions"] == sum(map(len, found[0]))
    return (POSSIBLE if views[0][0].is_possible else SURE) if views[0] else NO


def cases(table):
    """Each line is `asked | said`, with `| language` unless it is Portuguese."""
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    "case",
    cases("""
        impostos | as sanções impostas
        impostos | a sanção imposta
        "TAP" | a Tapada de Mafra
        "Costa" | de costas voltadas
        "sismo" | dois sismos
        porto | a porta
        país | o pai
        política | o político
        partido | a partida
        estado | ele estava
        ministra | vão ministrar
        engineer | the engine | en
        physics | a physical test | en
        mechanic | mechanical things | en
        officer | US officials | en
        company | her companion | en
        new | the news | en
        train | in training | en
        WHO | inventors Who made it | en
        US | tell us | en
        PAN | el pan | es
        A2 | a dois passos
        once | 11 people | en
        dos | só 2 pessoas
        1 | um homem
        vinte | vinte e cinco
        10,000 | dez casas
        1913 | in nineteen oh three | en
        "Luna 19" | the Luna Nine craft | en
        facto | o fato
        pacto | o pato
        therapist | the rapist | en
        US | GIVE US THE MONEY NOW | en
        GP | by GPS today | en
        SLIM | a slim chance | en
        タイ | タイヤ が 外れ | ja
        タイ | 新しい スタイル | ja
        インド | インドネシア の 地震 | ja
        Pará | foi para casa
        país | os pais dele
        campaña | la campana | es
        Irão | eles vão votar
        Podemos | no pueden votar | es
        Trump | he was trumped | en
        Fed | they feed it | en
        25 | 百二十五 人 | ja
        10000 | 万一 の 場合 | ja
    """),
    ids=" / ".join,
)
def test_a_word_finds_nothing_else(case):
    assert verdict(*case) is NO


@pytest.mark.parametrize(
    "case",
    cases("""
        impostos | um imposto
        ELEICOES | a eleição
        hospital | os hospitais
        país | os países
        homens | um homem
        lei | as leis
        professor | as professoras
        ministra | o ministro
        aprovar | foi aprovada
        aprovou | eles aprovaram
        juez | los jueces | es
        eleccións | a elección | gl
        strike | they are striking | en
        child | the children | en
        TAP | a TAP anunciou
        "TAP" | a T.A.P. anunciou
        NATO | with Nato today | en
        U.S. | the US said | en
        BBC | on B B C today | en
        vacin* | a vacinação
        25 | vinte e cinco feridos
        vinte e cinco | com 25 feridos
        "1 morto" | fez um morto
        1500 | com 1.500 pessoas
        1.500 | mil e quinhentas pessoas
        10000 | some 10,000 homes | en
        "10 000" | dez mil casas
        "3,5 milhões" | três milhões e meio de euros
        "milhões de euros" | dois milhões de euros
        2000000 | two million people | en
        "16 por cento" | subiu 16% ontem
        "5 million dollars" | cost $5 million | en
        "340 kg" | three hundred forty kilograms | en
        1903 | in nineteen oh three | en
        "17 December" | on december seventeenth | en
        "25.º aniversário" | o vigésimo quinto aniversário
        "1 de Maio" | no primeiro de maio
        "FM 2978" | on FM twenty nine seventy eight | en
        MH370 | flight MH three seven zero | en
        covid19 | a COVID-19 voltou
        G-20 | the G20 met | en
        "Apollo 11" | the Apollo XI crew | en
        "Fórmula 1" | na Fórmula Um hoje
        director | os diretores
        ação | uma acção
        Egipto | no Egito
        eléctrico | carros elétricos
        color | the colours | en
        organisation | two organizations | en
        programme | the program | en
        defense | the defence | en
        Al Fayed | with Dodi Alfayed | en
        "Dodi Alfayed" | with Dodi Al-Fayed | en
        OBrien | said Pat O'Brien | en
        healthcare | of health care | en
        "cease fire" | a ceasefire | en
        primeiro-ministro | o primeiro ministro
        primeiro-ministro | a primeira-ministra
        alemão | a chanceler alemã
        europeias | o conselho europeu
        juíza | os juízes
        presidente | la presidenta | es
        autoestradas | na auto-estrada
        auto-estrada | nas autoestradas
        anti-semitismo | o antissemitismo
        minissaia | a mini-saia
        email | the e-mails | en
        cease-fire | two ceasefires | en
        AT&T | said AT and T | en
        "Marks and Spencer" | at Marks & Spencer | en
        "St. Louis" | in Saint Louis | en
        EEUU | en EE.UU. hoy | es
        MP | the MPs voted | en
        タイ | ラオス、タイ・インド で | ja
        コロナ | 新型 コロナウイルス | ja
        Pará | chove no Pará
        1 de maio | no primeiro de maio
        João Paulo II | com João Paulo segundo
        pais | o país
        país | O PAIS
        polícia | a policia chegou
        Pelé | said Pele today | en
        Aprovar | foi aprovada
        Flood | it was flooded | en
        NGOs | an NGO left | en
        US | THE U.S. SAID IT TODAY | en
        25 | 二十五 人 が | ja
        3万人 | 30000 人 が | ja
        1億2000万 | 一億二千万 円 | ja
        3人 | 三 人 が | ja
    """),
    ids=" / ".join,
)
def test_any_inflection_or_written_form_is_a_sure_mention(case):
    assert verdict(*case) is SURE


@pytest.mark.parametrize(
    "case",
    cases("""
        Bieber | o cantor Biber
        Giancarlo Fisichella | o piloto Jean-Carlo Fizichella
        Zelensky | hoje Volodymyr Zelenski falou
        Volodymyr Zelenskyy | hoje Volodimir Selenski falou
        Netanyahu | hoje Netaniau falou
        Gyökeres | hoje Guiókeres marcou
        Montenegro | hoje Montenigro falou
        Montenegro | hoje o monte negro falou
        Gonçalves | hoje Gonsalves falou
        Xi Jinping | hoje Chi Jimping falou
        Daniel Okafor | from Daniel Ockeffer? today | en
        Ingrid Lindqvist | from Ingrid Lindvest? today | en
        Stephen Smyth | from Steven Smith today | en
        Ann Wright | from Ann right? today | en
        Javier Jiménez | con Havier Giménez hoy | es
        ゼレンスキー | 大統領 の ゼレンスキ 氏 | ja
    """),
    ids=" / ".join,
)
@pytest.mark.parametrize("only_sure", [False, True])
def test_a_name_that_was_misheard_is_a_possible_mention(case, only_sure):
    assert verdict(*case, field="names", only_sure=only_sure) is (NO if only_sure else POSSIBLE)


@pytest.mark.parametrize(
    "case",
    cases("""
        Fernando Santos | hoje Fernanda Santos falou
        Rui Costa | hoje Rui Rocha falou
        Soares | hoje Seares falou
        Irão | hoje no Iraque
        Pena | vale a pena
        Ana Pereira | hoje Ana Parra? falou
        Daniel Okafor | from David Ockeffer? today | en
        Jane Russell | from John Russell today | en
        Austria | from Australia today | en
        Slovakia | from Slovenia today | en
        Gambia | from Zambia today | en
    """),
    ids=" / ".join,
)
def test_another_name_is_no_mention(case):
    assert verdict(*case, field="names") is NO


@pytest.mark.parametrize(
    ("said", "expected"), [("No porto, há doentes", POSSIBLE), ("No porto de Sines", NO), ("Um porto seguro", NO)]
)
def test_a_town_that_was_written_as_a_plain_word(said, expected):
    assert verdict("Porto", said, field="places") is expected


@pytest.mark.parametrize(
    ("said", "entities", "expected"),
    [
        ("the Slim lander", [], POSSIBLE),
        ("the slim? lander", [], POSSIBLE),
        ("Slim pickings", [], NO),
        ("said Carlos Slim today", [("Carlos Slim", "person")], NO),
    ],
)
def test_an_acronym_that_was_written_as_a_plain_word(said, entities, expected):
    assert verdict("SLIM", said, "en", entities=entities) is expected


@pytest.mark.parametrize(("entity", "expected"), [(("Rui Costa", "person"), SURE), (("Costa Rica", "place"), NO)])
def test_one_word_finds_a_person_by_it_and_no_longer_name(entity, expected):
    assert verdict("Costa", f"Hoje {entity[0]} ganhou", field="names", entities=[entity]) is expected


@pytest.mark.parametrize(
    ("said", "only_sure", "expected"),
    [("um sismo? forte", False, POSSIBLE), ("um sismo? forte", True, NO), ("um sismo? e mais sismos", True, SURE)],
)
def test_a_doubtful_word_is_a_possible_mention(said, only_sure, expected):
    assert verdict("sismo", said, only_sure=only_sure) is expected


@pytest.mark.parametrize(
    ("asked", "spotted", "written", "expected"),
    [
        ("Avelar", "Avelar", "Avalar", POSSIBLE),
        ("Rohullah-2", "Rohullah", "Rahalla", POSSIBLE),
        ("YouTube", "YouTube", "Utu", NO),
        ("Avilar", "Avelar", "Avalar", NO),
    ],
)
def test_a_term_that_was_spotted_in_the_sound_is_a_possible_mention(asked, spotted, written, expected):
    assert verdict(asked, f"It was {written} 2 today", "en", spots={written: Spot(spotted, PACE, 0.6)}) is expected


def test_a_story_is_not_left_out_for_what_it_only_sounds_like():
    assert verdict("cantor -Bieber", "o cantor Biber") is SURE


@settings(max_examples=300, derandomize=True)
@given(st.text(max_size=30) | st.text("aAbs.,-' 019ºª%$€é", max_size=20), st.sampled_from(["", "pt", "en", "ja"]))
def test_any_text_gives_tokens_that_both_indexes_take_whole(text, language):
    for token in analyser.analyse(text.split(), language):
        assert token.text.replace(".", "").isalnum() and not token.text.startswith(".")
        assert " " not in phonetics.sounds(token.written, language)
