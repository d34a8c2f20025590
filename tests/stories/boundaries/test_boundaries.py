import functools
import tomllib
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from appliance import wire
from appliance.stories import boundaries, sentences, styles
from appliance.stories.boundaries import decoder, features, scores
from appliance.stories.boundaries.context import Context
from appliance.timeline import Segment, Shot, Timeline, Turn, Word
from models.boundaries import items, programmes
from models.boundaries.programmes import Source
from tests.stories.scripts import timeline

EPOCH = 1_800_000_000_000
BRIEFS = {
    "pt": [
        "Um comboio descarrilou esta manhã perto de Santarém. O acidente fez oito feridos ligeiros. "
        "A linha do Norte vai estar cortada até ao fim do dia.",
        "O Governo aprovou hoje um aumento das pensões mais baixas. "
        "Os reformados vão receber mais vinte euros por mês. A medida entra em vigor em janeiro.",
        "O Porto venceu ontem o Marítimo por dois a zero. Os golos foram marcados na segunda parte. "
        "A equipa lidera agora o campeonato.",
    ],
    "en": [
        "A ferry has run aground off the coast of Scotland. Lifeboats took all ninety passengers to shore. "
        "The ship will be towed to port for repairs.",
        "The government has announced a new tax on sugary drinks. The tax will add ten pence to a can. "
        "Ministers say it will help to cut obesity.",
        "Spain have won the women's football World Cup. They beat England by one goal in the final. "
        "The players return to Madrid with the trophy on Monday.",
    ],
    "es": [
        "Un tren ha descarrilado esta mañana cerca de Toledo. El accidente ha dejado ocho heridos leves. "
        "La línea estará cortada hasta la noche.",
        "El Gobierno ha aprobado hoy una subida de las pensiones más bajas. "
        "Los jubilados cobrarán veinte euros más al mes. La medida entra en vigor en enero.",
        "El Sevilla ganó ayer al Getafe por dos a cero. Los goles llegaron en la segunda parte. "
        "El equipo es ahora líder de la liga.",
    ],
    "gl": [
        "Un tren descarrilou esta mañá preto de Ourense. O accidente deixou oito feridos leves. "
        "A liña estará cortada ata a noite.",
        "O Goberno aprobou hoxe unha suba das pensións máis baixas. "
        "Os xubilados cobrarán vinte euros máis ao mes. A medida entra en vigor en xaneiro.",
        "O Deportivo gañou onte ao Lugo por dous a cero. Os goles chegaron na segunda parte. "
        "O equipo é agora líder da liga.",
    ],
    "ja": [
        "けさ、長野県で普通列車が脱線しました。この事故で乗客八人が軽いけがをしました。列車は夜まで運転を見合わせます。",
        "政府はきょう、年金の支給額を引き上げることを決めました。高齢者が受け取る年金は月に二千円増えます。引き上げは四月からです。",
        "サッカーの日本代表はきのう、オーストラリアに二対〇で勝ちました。後半に二つのゴールが決まりました。日本は予選の首位に立ちました。",
    ],
}
REPORT = [
    ("anchor", "A ferry has run aground off the coast of Scotland. Ninety passengers had to be rescued."),
    ("reporter", "The ship struck the rocks in thick fog just after dawn. Lifeboats were there within twenty minutes."),
    ("guest", "There was a terrible bang and I fell out of my chair. I just wanted to find my children."),
    ("reporter", "Nobody was badly hurt. The ferry will be towed to port on the next tide."),
]
INTERVIEW = [
    (
        "second anchor",
        "Rents have risen faster this year than ever before. Joining me now is the economist Jane Holt. "
        "Why is this happening?",
    ),
    ("expert", "Well, I think we simply have too few homes. We have not built enough for thirty years."),
    ("second anchor", "Would a cap on rents help?"),
    ("expert", "For a while, perhaps. But you know, landlords sell up, and then there is even less to rent."),
    ("second anchor", "And what about interest rates?"),
    ("expert", "They matter a lot. I expect them to come down next year, and that should ease things."),
    ("second anchor", "Jane Holt, thank you."),
]


def cut(whole):
    return boundaries.step(boundaries.State(), whole, final=True)[1]


def outline(passages):
    return [(passage.sentences[0].start, passage.kind) for passage in passages]


def overlaid(passages, later):
    return [p for p in passages if not later or p.sentences[0].start < later[0].sentences[0].start] + later


def between(whole, start, end):
    fields = ("segments", "turns", "shots", "repeats")
    return Timeline(end, **{name: tuple(x for x in getattr(whole, name) if start <= x.start < end) for name in fields})


@pytest.fixture(autouse=True, scope="module")
def remembered_vectors():
    """These tests say the same sentences many times."""
    embed = sentences.vectors.embed
    one = functools.cache(lambda text: embed([text])[0])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences.vectors, "embed", lambda texts: np.array([one(text) for text in texts]))
        yield


@pytest.mark.parametrize("speaker", [None, "anchor"])
@pytest.mark.parametrize("language", BRIEFS)
def test_a_run_of_briefs_is_several_stories(language, speaker):
    whole = timeline(*((speaker, brief) for brief in BRIEFS[language]), language=language, start=EPOCH, pause=700)
    assert outline(cut(whole)) == [(turn.start, "story") for turn in whole.turns]


def test_upper_case_captions_with_no_gaps_are_cut_too():
    whole = timeline(*map(str.upper, BRIEFS["en"]), pause=0)
    assert outline(cut(whole)) == [(turn.start, "story") for turn in whole.turns]


def test_two_anchors_an_interview_and_a_sports_anchor():
    whole = timeline(*REPORT, *INTERVIEW, ("anchor", BRIEFS["en"][1]), ("sports anchor", BRIEFS["en"][2]))
    assert outline(cut(whole)) == [(whole.turns[n].start, "story") for n in (0, 4, 11, 12)]


def test_headlines_teasers_and_farewells_are_fillers_and_adverts_are_adverts():
    whole = timeline(
        (
            "anchor",
            "Good evening. The headlines. A ferry runs aground. A new tax on sugar. And Spain are world champions.",
        ),
        *REPORT,
        ("anchor", "Coming up after the break, the dog that can surf. Stay with us."),
        ("seller", "Want whiter teeth? Try new Brillo, for a smile you'll love. Buy now and get twenty percent off."),
        ("anchor", "Welcome back. " + BRIEFS["en"][1]),
        pause=900,
    )
    wanted = {0: "filler", 1: "story", 5: "filler", 6: "advert", 7: "story"}
    assert outline(cut(whole)) == [(whole.turns[n].start, kind) for n, kind in wanted.items()]
    assert outline(cut(timeline("That's all from us. Good night."))) == [(0, "filler")]


@pytest.mark.parametrize("speaker", [None, "anchor"])
@pytest.mark.parametrize("language", BRIEFS)
def test_a_short_first_story_is_not_taken_for_headlines(language, speaker):
    greeting = items.frames(language)["greeting"][0]
    for brief in BRIEFS[language]:
        passages = cut(timeline((speaker, greeting), (speaker, brief), language=language))
        assert passages[-1].kind == "story"
        assert len(passages[-1].sentences) >= 3


def test_a_lead_of_one_sentence_stays_with_its_report():
    whole = timeline(
        ("anchor", "A quarter of the country's orchards have been lost in ten years, growers have warned."),
        ("reporter", "From this hill, the bare fields stretch to the river. The last trees were pulled up in May."),
        ("second anchor", "Two men have been arrested over the theft of a painting from a museum in York."),
        ("other reporter", "The frame was found in a hedge. Detectives think that the canvas is already abroad."),
    )
    assert outline(cut(whole)) == [(whole.turns[n].start, "story") for n in (0, 2)]


def test_a_sign_off_ends_a_story_though_the_next_is_on_its_subject():
    lines = (
        "Os ministros europeus pediram hoje um cessar-fogo na região. O apelo foi aprovado por unanimidade.",
        "Ana Lobo, RTP, Bruxelas.",
        "O Presidente norte-americano também quer um cessar-fogo na região. A Casa Branca propôs uma cimeira.",
    )
    whole = timeline(*lines, language="pt", pause=0)
    assert outline(cut(whole)) == [(whole.turns[n].start, "story") for n in (0, 2)]


@pytest.mark.parametrize(("said", "stories"), [(2, 1), (8, 2)])
def test_a_live_link_belongs_to_its_lead_but_not_to_a_whole_report(said, stories):
    report = [
        "As cheias do Mondego obrigaram hoje a evacuar duas aldeias de Montemor.",
        "O dique cedeu de madrugada e a água cobriu os campos.",
        "Os bombeiros retiraram os moradores de barco.",
        "Nas aldeias, a água chega às janelas das casas.",
        "Os moradores vão passar a noite no pavilhão da escola.",
        "A câmara pede que o dique seja reparado depressa.",
        "Os agricultores dão o arroz por perdido.",
        "O rio só deve baixar no domingo.",
    ][:said]
    link = [
        "A jornalista Ana Lobo está a acompanhar a situação no local, Ana, boa tarde.",
        "A Proteção Civil acaba de reunir-se aqui no posto de comando.",
        "O comandante admite que a chuva desta noite faça subir o rio.",
    ]
    assert len(cut(timeline(*report, *link, language="pt", pause=0))) == stories


def test_a_presenter_who_ends_with_their_name_keeps_it():
    whole = timeline(("one", BRIEFS["en"][0] + " I'm Tom Reed."), ("other", BRIEFS["en"][2]))
    assert outline(cut(whole)) == [(turn.start, "story") for turn in whole.turns]


def test_a_repeated_rare_word_speaks_for_the_passages_that_have_it():
    context = Context()
    said = "The zeppelin left Friedrichshafen. Crowds cheered loudly. Fog delayed the zeppelin."
    for sentence in sentences.split(timeline(said).turns):
        context, found = features.extract(
            context, sentence, sentences.embed([sentence])[0], Timeline(), styles.shipped()
        )
    without, within = found.cohesion["words.repeated"]
    assert without < 0 < within


def test_the_farewell_before_a_closing_jingle_is_no_part_of_the_last_story():
    whole = timeline(*REPORT, ("anchor", "That's it from the team. Do join us again tomorrow."))
    jingle = Segment(whole.end + 100, whole.end + 3000, "jingle", "closing")
    assert outline(cut(replace(whole, end=jingle.end, segments=(jingle,)))) == [
        (0, "story"),
        (whole.turns[-1].start, "filler"),
    ]


@pytest.mark.parametrize("gap", [100, 15_000, 25_000])
def test_a_late_closing_jingle_is_read_alike_in_any_parts(gap):
    said = timeline(*REPORT, ("anchor", "That's it from the team. Do join us again tomorrow."))
    jingle = Segment(said.end + gap, said.end + gap + 3000, "jingle", "closing")
    state, early = boundaries.step(boundaries.State(), replace(said, end=jingle.start))
    late = boundaries.step(state, Timeline(jingle.end, segments=(jingle,)), final=True)[1]
    assert outline(overlaid(early, late)) == outline(cut(replace(said, end=jingle.end, segments=(jingle,))))


def test_silence_closes_a_story():
    whole = timeline(*REPORT)
    state, passages = boundaries.step(boundaries.State(), replace(whole, end=whole.end + decoder.SILENCE_MS - 1))
    assert not passages
    assert outline(boundaries.step(state, Timeline(whole.end + decoder.SILENCE_MS))[1]) == [(0, "story")]


def test_a_closing_jingle_closes_a_story_at_once():
    whole = timeline(*REPORT)
    jingle = Segment(whole.end + 100, whole.end + 3000, "jingle", "closing")
    assert outline(boundaries.step(boundaries.State(), replace(whole, end=jingle.end, segments=(jingle,)))[1]) == [
        (0, "story")
    ]


def stung(*passages):
    """Passages of (speaker, text), with a filler jingle after each. Returns the timeline and where each starts."""
    turns, jingles, starts, now = [], [], [], 0
    for passage in passages:
        starts.append(now)
        for speaker, text in passage:
            words = tuple(Word(word, now + 350 * n, now + 350 * (n + 1)) for n, word in enumerate(text.split()))
            turns.append(Turn(now, words[-1].end, speaker, "en", words))
            now = words[-1].end + 500
        jingles.append(Segment(now, now + 2500, "jingle", "filler"))
        now += 3000
    return Timeline(now, segments=tuple(jingles), turns=tuple(turns)), starts


INFLATION = [
    ("A", "Inflation has climbed to 5%, and the central bank is now expected to raise interest rates next week."),
    ("R", "Bread, rent and electricity all cost more than they did in the spring. The economy has barely grown."),
]


def test_a_jingle_parts_the_headlines_from_the_story_that_they_announce():
    whole, starts = stung([("A", "Prices are rising faster again, and interest rates may follow.")], INFLATION)
    assert starts[1] in [passage.sentences[0].start for passage in cut(whole)]


def test_a_stray_first_word_does_not_make_its_speaker_the_anchor():
    whole, _ = stung([("stray", "Hello."), *INFLATION, ("A", "An oil slick is drifting towards the coast.")])
    context, returns = Context(), []
    for sentence in sentences.split(whole.turns):
        context, found = features.extract(
            context, sentence, sentences.embed([sentence])[0], Timeline(), styles.shipped()
        )
        returns += [sentence.speaker] * found.opening["voice.eldest_returns"]
    assert returns == ["A"]


def held_out(seed, source, stories):
    stock = [item for item in items.scripted() if item.language == ("pt", "en")[seed % 2] and not item.fold]
    return programmes.assemble(stock, source, seed, stories=stories)


def test_a_story_comes_out_within_the_look_ahead():
    whole, _ = held_out(1, Source(), 8)
    state, delays = boundaries.State(), []
    for before, turn in pairwise([replace(whole.turns[0], end=-1000), *whole.turns]):
        state, passages = boundaries.step(state, between(whole, before.end, turn.end))
        delays += [before.end - passage.sentences[-1].end for passage in passages[-1:]]
    assert len(delays) > 5
    assert max(delays) <= decoder.LOOK_AHEAD_MS


@settings(max_examples=12)
@given(st.integers(0, 5), st.sampled_from(["clean", "unpunctuated"]), st.lists(st.floats(0, 1), max_size=40))
def test_any_chunking_and_restart_gives_the_same_passages(seed, text, shares):
    whole, _ = held_out(seed, Source(text=text), 4)
    state, passages = boundaries.State(), []
    for start, end in pairwise([-1000, *sorted(round(share * whole.end) for share in shares), whole.end + 1]):
        packed = wire.pack(state)
        after, ended = boundaries.step(state, between(whole, start, end), final=end > whole.end)
        assert wire.pack(state) == packed
        state, passages = wire.unpack(wire.pack(after), boundaries.State), overlaid(passages, ended)
    assert wire.pack(passages) == wire.pack(cut(whole))
    assert [word for p in passages for s in p.sentences for word in s.words] == whole.words


def test_a_story_that_never_ends_is_cut_and_its_state_stays_small():
    state, now, passages, largest = boundaries.State(), 0, [], 0
    while now < 2.2 * decoder.LONGEST_PASSAGE_MS:
        part = timeline(
            *[("anchor", "The ferry is still on the rocks, and the crew of the ferry are waiting for the tide.")] * 20,
            start=now,
        )
        state, ended = boundaries.step(state, part)
        now, passages, largest = part.end + 400, overlaid(passages, ended), max(largest, len(wire.pack(state)))
    assert len(passages) >= 2
    assert all(p.sentences[-1].end - p.sentences[0].start <= decoder.LONGEST_PASSAGE_MS for p in passages)
    assert largest < 1_000_000


def test_hours_without_words_leave_nothing_behind():
    state = boundaries.State()
    for now in range(0, 3_600_000, 10_000):
        part = Timeline(now + 10_000, (Segment(now, now + 10_000, "music"),), shots=(Shot(now), Shot(now + 5000)))
        state, passages = boundaries.step(state, part)
        assert not passages
    assert len(wire.pack(state)) < 3000


def test_the_shipped_weights_are_for_this_evidence():
    (sentence,) = sentences.split(timeline("It rained.").turns)
    _, found = features.extract(Context(), sentence, sentences.embed([sentence])[0], Timeline(), styles.shipped())
    tables = tomllib.loads(scores.WEIGHTS.read_text("utf-8"))
    assert list(tables.pop("changes")) == list(scores.LAYOUTS)
    assert {name: list(table) for name, table in tables.items()} == {
        name: list(getattr(found, name)) for name in tables
    }
