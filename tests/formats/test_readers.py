import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import NewswatchError
from appliance.formats import TRANSCRIPTS, WRITERS
from appliance.formats.text import decode, read_text
from appliance.formats.words import split
from appliance.timeline import validate
from tests.formats.building import bulletin, timelines

SRT = "1\n00:00:01,000 --> 00:00:03,500\n<i>Não há</i> ação\n{\\an8}em 2027\n\n2\n00:00:04,000 --> 00:00:05,000\n1999\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transcripts")

    def read(suffix, text, language="pt", encoding="utf-8"):
        (path := folder / f"in{suffix}").write_bytes(text.encode(encoding))
        timeline = TRANSCRIPTS[suffix](path, language)
        validate(timeline)
        return timeline

    return read


def said(timeline):
    return [(turn.start, turn.end, turn.text) for turn in timeline.turns]


def vtt(*cues):
    return "WEBVTT\n" + "".join(f"\n00:{n:02}.000 --> 00:{n + 1:02}.000\n{text}\n" for n, text in enumerate(cues))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n", " \n"])
def test_subrip_as_people_save_it(read, encoding, newline):
    timeline = read(".srt", SRT.replace("\n", newline), encoding=encoding)
    assert said(timeline) == [(1000, 3500, "Não há ação em 2027"), (4000, 5000, "1999")]
    assert timeline.end == 5000 and timeline.speakers == ()


def test_webvtt_notes_labels_settings_and_tags_are_not_words(read):
    text = (
        "WEBVTT Jornal\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 line:90%\n"
        "<c.yellow>R&amp;D</c> <00:01.500>&lt;b&gt; [risos]\n\nNOTE two\nlines\n\nsecond\n"
        "1:00:00.000 --> 1:00:01.000\n♪ ♪\n"
    )
    timeline = read(".vtt", text)
    assert said(timeline) == [(1000, 2000, "R&D <b>")]
    assert [(s.start, s.kind) for s in timeline.segments] == [(1000, "speech"), (3_600_000, "music")]


def test_named_voices_are_known_again_and_marks_change_the_speaker(read):
    tagged = read(".vtt", vtt("<v Ana>Olá.</v> <v.loud Rui>Viva.", "<v Ana>Adeus.", "Fim."))
    assert [(turn.speaker, turn.text) for turn in tagged.turns] == [
        ("S1", "Olá."),
        ("S2", "Viva."),
        ("S1", "Adeus."),
        (None, "Fim."),
    ]
    assert [speaker.name for speaker in tagged.speakers] == ["Ana", "Rui"]
    marked = read(".vtt", vtt("&gt;&gt; ANCHOR: GOOD", "EVENING. >> THANKS.", ">>> ANCHOR: NEXT."), "en")
    assert [(turn.speaker, turn.text) for turn in marked.turns] == [
        ("S1", "GOOD"),
        ("S1", "EVENING."),
        ("S2", "THANKS."),
        ("S1", "NEXT."),
    ]


@pytest.mark.parametrize(
    "cues",
    [
        ("a b", "a b\nc d", "a b\nc d\ne", "c d\ne\nf"),
        ("a", "a b", "a b\nc", "a b\nc d", "c d\ne f"),
        ("a b\nc", "c", "c\nd e f"),
    ],
)
def test_roll_up_captions_are_not_doubled(read, cues):
    assert [word.text for word in read(".vtt", vtt(*cues)).words] == list("abcdef")


def srt(*cues):
    return "\n".join(f"00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n" for start, end, text in cues)


SENTENCE = "O governo aprovou a lei, hoje. O parlamento vota amanhã."


@given(st.sets(st.integers(1, len(SENTENCE))), st.sampled_from([None, 20]), st.booleans())
def test_captions_that_grow_by_any_letters_give_each_word_once(read, cuts, width, ghosts):
    cues = []
    for number, cut in enumerate(sorted(cuts | {len(SENTENCE)})):
        text = textwrap.fill(SENTENCE[:cut], width or 99)
        cues += [(number / 2, number / 2, text)] * ghosts + [(number / 2 + 0.04, number / 2 + 0.5, text)]
    assert " ".join(word.text for word in read(".srt", srt(*cues)).words) == SENTENCE


@pytest.mark.parametrize(
    ("cues", "turns"),
    [
        ([(1, 1, "Boa noite."), (1.04, 3, "Boa noite.")], [(1000, 3000, "Boa noite.")]),
        ([(1, 3, "Boa noite."), (1.5, 4, "Boa noite.")], [(1000, 4000, "Boa noite.")]),
        ([(1, 4, "A greve acabou hoje."), (4, 6, "A greve acabou hoje.")], [(1000, 6000, "A greve acabou hoje.")]),
        ([(1, 2, "Sim"), (2, 3, "Simplesmente não.")], [(1000, 2000, "Sim"), (2000, 3000, "Simplesmente não.")]),
    ],
)
def test_a_cue_that_comes_twice_is_one(read, cues, turns):
    assert said(read(".srt", srt(*cues))) == turns


def test_a_growing_caption_keeps_its_voice_and_may_be_japanese(read):
    timeline = read(".vtt", srt((1, 1.4, "<v Ana>O gov"), (1.4, 3, "<v Ana>O governo caiu.")))
    assert [(turn.speaker, turn.text) for turn in timeline.turns] == [("S1", "O governo"), ("S1", "caiu.")]
    assert said(read(".srt", srt((1, 1.4, "東京で"), (1.4, 3, "東京で地震")), "ja")) == [(1000, 3000, "東京で地震")]


@pytest.mark.parametrize("start", ["-00:00:00,500", "00:00:-01,500", "00:00:00,-500", "-1:59:59,500"])
def test_a_cue_before_zero_starts_at_zero(read, start):
    assert said(read(".srt", SRT.replace("00:00:01,000", start)))[0] == (0, 3500, "Não há ação em 2027")


@pytest.mark.parametrize("timing", ["00:0x:03 --> 00:00:04,000", "00:00:03,600 00:00:04,000", "00:00:03,600 --> 00:"])
def test_unreadable_times_cost_one_subtitle(read, caplog, timing):
    text = SRT.replace("\n2\n", f"\n2\n{timing}\nPerdido.\n\n3\n")
    assert said(read(".srt", text)) == said(read(".srt", SRT))
    assert "in.srt: line 7: a subtitle is left out" in caplog.text


@pytest.mark.parametrize(("text", "language"), [("Não há ação", "pt"), ("東京で地震", "ja")])
def test_a_stray_byte_costs_one_letter(tmp_path, caplog, text, language):
    (tmp_path / "in.txt").write_bytes(f"{text}\n{text}".encode() + b"\xe9")
    assert read_text(tmp_path / "in.txt", language) == f"{text}\n{text}\ufffd"
    assert "in.txt: line 2 has a character that cannot be read" in caplog.text


def test_windows_text_is_not_taken_for_utf_8_where_it_looks_like_it():
    assert decode("É… até amanhã, João".encode("cp1252")) == "É… até amanhã, João"


def test_a_transcriber_file_with_slips_loses_only_its_bad_turn(read, caplog):
    text = """<?xml version="1.0" encoding="EUC-JP"?><Trans>
    <Turn startTime="x" endTime="1">前</Turn><Turn startTime="1" endTime="2">東京 R&D</Turn></Trans>"""
    assert said(read(".trs", text, encoding="euc-jp")) == [(1000, 2000, "東京 R&D")]
    assert "line 2: startTime must be seconds" in caplog.text


def test_what_is_really_said_twice_stays(read):
    assert len(read(".vtt", vtt("Não.", "Não.", "Não. Nunca.")).words) == 4


def test_cues_out_of_order_or_overlapping_give_turns_in_order(read):
    text = "00:05,0 --> 00:05,0\nd\n\n00:01,0 --> 00:09,0\na\n\n00:03,0 --> 00:04,0\nb\n\n00:03,0 --> 00:04,5\nc\n"
    assert said(read(".srt", text)) == [(1000, 3000, "a"), (3000, 4500, "b c"), (5000, 5360, "d")]


def test_japanese_is_split_into_phrases_and_may_be_shift_jis(read):
    timeline = read(".txt", "「東京」で2027年、New Yorkのニュースを見た。", "ja", "cp932")
    assert [word.text for word in timeline.words] == [
        "「東京」",
        "で",
        "2027年、",
        "New Yorkの",
        "ニュースを",
        "見た。",
    ]


@given(st.text("東京あのニーA1., 「」。é", max_size=60))
def test_splitting_japanese_loses_nothing(text):
    assert "".join(split(text, "ja")).replace(" ", "") == text.replace(" ", "")


def test_a_line_of_text_is_a_turn_unless_it_was_only_wrapped(read):
    timeline = read(
        ".txt", "Sismo no Algarve\nA terra tremeu\nesta noite em Faro,\nOlhão e Tavira.\n\n\nninguém se feriu."
    )
    expected = ["Sismo no Algarve", "A terra tremeu esta noite em Faro, Olhão e Tavira.", "ninguém se feriu."]
    assert [turn.text for turn in timeline.turns] == expected


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".txt", " \n", "no text"),
        (".txt", "\0\1\2binary", "not text"),
        (".srt", "Just prose.", "no subtitles"),
        (".srt", "1\n00:0x:04 --> 00:00:05,000\nOlá", "line 2"),
        (".trs", "<Trans><Turn>", "not a Transcriber file"),
        (".trs", "<html/>", "<html>"),
        (".trs", '<Trans>\n<Turn startTime="nan" endTime="1"/></Trans>', "line 2: startTime"),
    ],
)
def test_bad_files_are_named_with_the_cause(read, suffix, text, cause):
    with pytest.raises(NewswatchError, match=f"in{suffix}: .*{cause}"):
        read(suffix, text)


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big.txt").write_bytes(b"a" * (2 << 20))
    with pytest.raises(NewswatchError, match=r"big.txt: .*limit of 1 MB"):
        read_text(tmp_path / "big.txt", max_bytes=1 << 20)


@given(
    st.sampled_from(["", "É mais", "El río", "ação", "Ñ"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
)
def test_even_short_texts_are_decoded_right(text, encoding):
    assert decode(text.encode(encoding)) == text


@given(timelines(st.text("abçã.,&<", min_size=1, max_size=12)), st.sampled_from(["vtt", "trs"]))
def test_what_is_written_reads_back(read, timeline, name):
    suffix, write = WRITERS[name]
    back = read(suffix, write(timeline, "x"))
    assert [word.text for word in back.words] == [word.text for word in timeline.words]


def test_transcriber_keeps_speakers_backgrounds_and_stories(read):
    original = bulletin()
    back = read(".trs", WRITERS["trs"][1](original, "x"))
    assert [(s.name, s.gender) for s in back.speakers] == [("Sismo no Algarve", "female"), (None, None)]
    assert [(t.start, t.end, t.speaker, t.background) for t in back.turns[-2:]] == [
        (8500, 12_000, "S2", "noise"),
        (13_000, 19_000, "S1", "music"),
    ]
    assert [(s.start, s.end, s.kind, s.title) for s in back.stories] == [
        (s.start, s.end, s.kind, s.title) for s in original.stories
    ]


def test_transcribers_own_files_are_read_and_their_entities_are_not(read, tmp_path):
    (tmp_path / "private").write_text("secret")
    text = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
    <!DOCTYPE Trans SYSTEM "trans-14.dtd" [<!ENTITY e SYSTEM "{tmp_path}/private">]>
    <Trans><Speakers><Speaker id="a" name="João"/><Speaker id="b" name="speaker#2"/></Speakers><Episode>
    <Section type="report" startTime="0" endTime="4"><Turn speaker="a b" startTime="0" endTime="4">
    <Sync time="0"/>não <Event desc="b"/>&e; sei<Sync time="2"/><Who nb="1"/>sim<Who nb="2"/>não
    </Turn></Section></Episode></Trans>"""
    timeline = read(".trs", text, encoding="latin-1")
    assert said(timeline) == [(0, 2000, "não sei"), (2000, 3000, "sim"), (3000, 4000, "não")]
    assert [turn.speaker for turn in timeline.turns] == ["S1", "S1", "S2"]
    assert [speaker.name for speaker in timeline.speakers] == ["João", None]
