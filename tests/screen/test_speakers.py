import pytest
from msgspec.structs import replace

from appliance.formats.words import spread
from appliance.screen import speakers
from appliance.timeline import Revision, ScreenText, Shot, Speaker, Timeline, Turn

GUEST = ScreenText(21_000, 25_000, "name", "CONCEIÇÃO DA SILVA\nMoradora")
CAST = (Speaker("S1", role="reporter"), Speaker("S2"), Speaker("S3"))


def turn(speaker, start, end, text="A casa toda começou a tremer"):
    return Turn(start, end, speaker, "pt", spread(text.split(), start, end))


def named(turns, *straps, shots=(20_000,), cast=CAST):
    part = Timeline(60_000, speakers=cast, turns=tuple(turns), shots=tuple(map(Shot, shots)), screen=straps)
    return {
        speaker.id: speaker.name for speaker in speakers.step(speakers.State(), part, part, True)[1] if speaker.name
    }


REPORT = [turn("S1", 0, 19_500), turn("S2", 20_000, 27_000), turn("S1", 27_500, 40_000)]


def test_a_strap_names_the_voice_under_it_even_if_it_stays_on_afterwards():
    assert named(REPORT, GUEST) == named(REPORT, replace(GUEST, end=40_000)) == {"S2": "Conceição da Silva"}


@pytest.mark.parametrize(
    ("turns", "text"),
    [
        ([turn("S1", 20_000, 30_000)], GUEST.text),
        ([turn("S3", 5000, 15_000), turn("S3", 15_200, 30_000)], "Rui Falcão"),
        ([turn("S3", 20_000, 30_000, "Rui Falcao chegou hoje ao tribunal")], "Rui Falcão"),
        ([turn("S3", 20_000, 30_000)], "Rui Falcão\n1950-2027"),
        ([turn("S2", 20_000, 23_000), turn("S3", 23_000, 26_000)], GUEST.text),
        ([], GUEST.text),
    ],
    ids=["a reporter", "over a cut", "says the name", "an obituary", "two voices", "silence"],
)
def test_someone_who_is_only_shown_does_not_name_the_narrator(turns, text):
    assert named(turns, replace(GUEST, text=text)) == {}


def test_a_plain_word_that_is_like_a_surname_is_not_the_name_being_said():
    strap = replace(GUEST, text="Iolanda Queirós\nTreinadora")
    assert named([turn("S2", 20_000, 27_000, "Agora queremos ganhar")], strap) == {"S2": "Iolanda Queirós"}
    assert named([turn("S2", 20_000, 27_000, "Diz Iolanda queirol")], strap) == {}


def test_a_bare_name_that_comes_well_into_a_report_is_not_the_reporters():
    bare = replace(GUEST, text="Rui Falcão")
    assert named([turn("S1", 20_000, 30_000)], bare, shots=()) == {"S1": "Rui Falcão"}
    assert named([turn("S1", 5000, 30_000)], bare, shots=()) == {}


def test_a_reporter_is_named_by_their_own_strap_though_they_sign_off():
    signs_off = [turn("S1", 0, 30_000, "Rui Falcão em Faro")]
    assert named(signs_off, replace(GUEST, text="Rui Falcão\nJornalista")) == {"S1": "Rui Falcão"}


def test_two_names_for_one_voice_give_none_and_a_voiceprints_name_stands():
    other = ScreenText(51_000, 55_000, "name", "Rui Falcão\nPescador")
    assert named([*REPORT, turn("S2", 50_000, 57_000)], GUEST, other) == {}
    assert named(REPORT, GUEST, cast=(Speaker("S2", "Ana Lima"),)) == {"S2": "Ana Lima"}


def test_the_name_follows_its_turn_to_another_speaker():
    part = Timeline(40_000, speakers=CAST, turns=(*REPORT, turn("S3", 40_000, 41_000)), screen=(GUEST,))
    state, _ = speakers.step(speakers.State(), part, part, False)
    _, told = speakers.step(state, Timeline(50_000, revisions=(Revision(20_000, "S3"),)), part, False)
    assert told == (CAST[1], Speaker("S3", "Conceição da Silva", on_screen=True, description="Moradora"))
