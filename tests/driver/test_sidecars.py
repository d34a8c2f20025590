import gzip
from datetime import UTC, datetime
from pathlib import Path

import pytest

from appliance.driver import sidecars
from appliance.errors import NewswatchError
from appliance.formats.captions import Cue
from appliance.media import tags
from tests.capture.rack import ffmpeg
from tests.formats.sidecars import srt, stl, ttml

SAID = [Cue(1000, 3400, ("Eleição nos Açores,", "já em 2.º"))]
TEXT = "\n".join(SAID[0].lines)
LATIN = b"\x0d\x0b\x0bElei\xcbc\xc4ao\x03nos \x80A\xcbcores\x81,\x0a\x0a\x8a\x8a\x0d\x0b\x0bj\xc2a em 2.\xeb"
LINES = "Eleição <span>nos\n  Açores</span>,<br/>já em 2.º<metadata>não</metadata>"
TEN = (10, 0, 1, 0), (10, 0, 3, 10)
FILES = {
    "plain.srt": srt(TEXT),
    "windows.SRT": srt(TEXT).decode().replace("\n", "\r\n").encode("cp1252"),
    "timecoded.srt": srt(TEXT, hour=10),
    "packed.srt.gz": gzip.compress(srt(TEXT)),
    "voiced.vtt": f"WEBVTT\n\n00:01.000 --> 00:03.400\n<v Ana>{TEXT}\n".encode(),
    "stated.stl": stl((*TEN, LATIN)),
    "unstated.stl": stl(((0, 0, 0, 0), (0, 0, 0, 8), b"TJ 21/07 POR"), (*TEN, LATIN), start="00000000"),
    "odd start.stl": stl(((9, 58, 1, 0), (9, 58, 3, 12), LATIN), start="09580000", rate=30),
    "extended.stl": stl((*TEN, b"nota", 255, 1), (*TEN, LATIN[:8], 0, 0), (*TEN, b"x", 254, 0), (*TEN, LATIN[8:])),
    "clock.ttml": ttml(f'<div><p begin="00:00:01.000" end="00:00:03.400">{LINES}</p></div>'),
    "nested.dfxp": ttml(f'<div begin="0.5s"><p begin="500ms" dur="24000t">{LINES}</p></div>', 'ttp:tickRate="10000"'),
    "smpte.xml": ttml(
        f'<div><p begin="10:00:01:00" end="10:00:03:10">{LINES}</p></div>', 'ttp:timeBase="smpte" ttp:frameRate="25"'
    ),
}


def made(path, *options):
    ffmpeg("-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono", *options, "-t", 0.2, path)
    return path


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return made(tmp_path_factory.mktemp("sidecars") / "news.wav")


def read(folder, name, data, recording):
    (folder / name).write_bytes(data)
    return sidecars.read(folder / name, recording, 60_000, "pt")


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_cue(tmp_path, recording, name):
    assert read(tmp_path, name, FILES[name], recording) == SAID


def test_stl_in_another_alphabet(tmp_path, recording):
    data = stl((*TEN, "Новости".encode("iso8859-5")), code_page="01")
    assert read(tmp_path, "a.stl", data, recording)[0].lines == ("Новости",)


def test_a_master_that_starts_before_its_programme_goes_by_its_own_timecode(tmp_path):
    master = made(tmp_path / "a.mov", "-f", "lavfi", "-i", "color=s=16x16:r=25", "-timecode", "09:59:30:00")
    assert read(tmp_path, "a.stl", FILES["stated.stl"], master)[0].start == 31_000
    assert read(tmp_path, "a.srt", FILES["plain.srt"], master)[0].start == 1000


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.stl", b"solid cube", "not EBU STL"),
        ("a.stl", FILES["stated.stl"][:-9], "cut short"),
        ("a.ttml", FILES["clock.ttml"][:-9], "cannot be read as TTML"),
        ("a.ttml", ttml('<p begin="soon">x</p>'), "line 2: 'soon' is not a time"),
        ("a.srt", b"Boa noite.", "holds no subtitles"),
        ("a.srt", srt("x").replace(b"00:00:", b"00:40:"), "none of its subtitles falls within the 60 s of news.wav"),
    ],
)
def test_a_file_that_is_no_use_says_why(tmp_path, recording, name, data, cause):
    with pytest.raises(NewswatchError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, data, recording)


def test_which_files_belong_to_a_recording(tmp_path):
    names = (
        "Aço.MP4 aço.en.srt Ac\u0327o.pt-PT.srt aço.pt.forced.stl aço.vtt aço_bis.srt aço.xml b.1.ts b.1.ts.ttml b.srt"
    )
    (tmp_path / "aço.xml").write_text("<asset/>")
    folder = sidecars.Folder(tmp_path / name for name in names.split())
    best = [folder.best(tmp_path / "Aço.MP4", [language]).name for language in ("pt", "en", "ja")]
    assert best == ["Ac\u0327o.pt-PT.srt", "aço.en.srt", "aço.vtt"]
    assert folder.best(tmp_path / "b.1.ts", ["pt"]).name == "b.1.ts.ttml"
    assert len(folder.owners) == 5 and folder.best(Path("c.mp4"), ["pt"]) is None


@pytest.mark.parametrize(
    ("name", "options", "is_dated"),
    [
        ("a.mp4", "-metadata creation_time=1998-07-21T19:30:00Z", True),
        ("a.mka", "-metadata creation_time=1998-07-21T19:30:00Z", True),
        ("a.wav", "-write_bext 1 -metadata origination_date=1998-07-21 -metadata origination_time=19:30:00", True),
        ("a.mp3", "-metadata date=1998", False),
        ("a.mp4", "", False),
    ],
)
def test_the_date_in_a_file(tmp_path, name, options, is_dated):
    found = tags.recorded(made(tmp_path / name, *options.split()), UTC)
    assert found == ((datetime(1998, 7, 21, 19, 30, tzinfo=UTC), False) if is_dated else None)
