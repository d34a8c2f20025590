import gzip
import hashlib
import lzma
import os
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.capture import xmltv
from appliance.capture.guide import Guides
from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.formats.flaws import Flaws
from tests.capture.rack import certificate, serving


def entry(start, stop=None, title="Telejornal", channel="um.pt"):
    stop = f'stop="{stop}"' if stop else ""
    return f'<programme channel="{channel}" start="{start}" {stop}><title>{title}</title></programme>'


def guide(*entries):
    channel = '<channel id="um.pt"><display-name>Canal Um</display-name></channel>'
    return f'<?xml version="1.0"?><!DOCTYPE tv SYSTEM "xmltv.dtd"><tv>{channel}{"".join(entries)}</tv>'.encode()


def utc(text):
    return round(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


def listings(data, zone=None, flaws=None):
    return xmltv.XmltvDocument(data).listings("um.pt", zone, Flaws() if flaws is None else flaws)


def spans(data, zone=None):
    return [(listing.start, listing.end) for listing in listings(data, zone)]


GOOD = guide(entry("207701022000", "207701022100"))
PAST = guide(entry("202001022000", "202001022100"))


@pytest.mark.parametrize(
    ("start", "zone", "instant"),
    [
        ("20000728173300", None, "17:33"),
        ("200007281733 BST", None, "16:33"),
        ("20000728173300 -0330", None, "21:03"),
        ("2000-07-28T17:33:00Z", None, "17:33"),
        ("200007272533 GMT+1", None, "00:33"),
        ("20000728173300+09:00", None, "08:33"),
        ("20000728173300", "Europe/Madrid", "15:33"),
        ("20000728173300 +0000", "Europe/Lisbon", "16:33"),
    ],
)
def test_times(start, zone, instant):
    assert spans(guide(entry(start)), zone)[0][0] == utc(f"2000-07-28T{instant}")


def test_times_across_a_clock_change():
    times = [utc(f"2026-10-25T{time}") for time in ("00:30", "01:15", "01:45")]
    with_offsets = guide(entry("202610250130 +0100", "202610250115 +0000"), entry("202610250115", "202610250145"))
    local = guide(entry("202610250130", "202610250115"), entry("202610250115", "202610250145"))
    assert spans(with_offsets) == spans(local, "Europe/Lisbon") == [tuple(times[:2]), tuple(times[1:])]


def test_bad_entries_are_named_and_skipped_and_a_missing_stop_is_the_next_start():
    bad = [entry("202701021000", "202701020900"), entry("soon"), entry("202713011000"), entry("202701022030", title="")]
    data = guide(entry("202701022000"), *bad, entry("202701022100", "202701022200"), entry("202701022200"))
    listings(data.replace(b"<programme", b"\n<programme"), flaws=(flaws := Flaws()))
    assert len(flaws) == 4
    assert "line 3: 'Telejornal' stops before it starts; line 4: 'soon' is not a time" in str(flaws)
    times = [("20:00", "20:30"), ("21:00", "22:00"), ("22:00", "23:00")]
    assert spans(data) == [tuple(utc(f"2027-01-02T{time}") for time in span) for span in times]


@pytest.mark.parametrize(
    ("title", "saved", "declared"),
    [
        *(("Edição", saved, "UTF-8") for saved in ("utf-8-sig", "utf-16", "cp1252")),
        *(("Edição", "utf-8", declared) for declared in ("ISO-8859-1", "UTF-16", "unheard-of", "rot13", "cp500")),
        *(("報道ニュース", name, name) for name in ("EUC-JP", "Shift_JIS", "ISO-2022-JP")),
        ("Edição €", "ISO-8859-15", "ISO-8859-15"),
    ],
)
def test_encodings(title, saved, declared):
    text = guide(entry("202701022000", "202701022100", title)).decode().replace("?>", f' encoding="{declared}"?>')
    assert listings(text.encode(saved))[0].titles == (title,)


SLIPS = [b"\xe9", b"&", b"&nbsp;", b"&#0;", b"\x05", b"<", b"<br>", b"</b>", b"<![CDATA[", b"<!--", b'"', b"</desc>"]


@given(st.lists(st.sampled_from(SLIPS), max_size=3), st.sampled_from(["um.pt", "outro"]), st.booleans())
def test_a_flaw_never_changes_how_the_rest_is_read(slips, channel, closed):
    flawed = entry("202701021900", "202701022000", "Filme", channel).replace("</programme>", "<desc>@</desc>")
    ours = entry("202701022000", "202701022100", "Região &amp; Nação, à mão")
    data = guide(flawed + "</programme>" * closed, ours).replace(b"@", b" ".join(slips))
    titles = [listing.titles[0] for listing in listings(data)]
    assert titles == ["Filme"] * (channel == "um.pt") + ["Região & Nação, à mão"]


@pytest.mark.parametrize("title", ["Sol & Mar", "Sol&nbsp;&amp;\x05Mar", "<![CDATA[Sol & Mar]]>", "Sol <i>&</i> Mar"])
def test_slips_in_our_own_title(title):
    commented = f"<!-- {entry('202701021000')} -->"
    assert [listing.titles for listing in listings(guide(commented, entry("202701022000", title=title)))] == [
        ("Sol & Mar",)
    ]


def test_entities_and_size_are_limited(monkeypatch):
    with pytest.raises(NewswatchError, match="entities"):
        xmltv.XmltvDocument(b'<!DOCTYPE tv [<!ENTITY a "aaaa">]><tv>&a;</tv>')
    monkeypatch.setattr(xmltv, "MAX_BYTES", 1 << 20)
    with pytest.raises(NewswatchError, match="limit of 1 MB"):
        xmltv.XmltvDocument(gzip.compress(b" " * 10**7))


def test_an_id_goes_before_a_display_name():
    other = '<channel id="outro"><display-name>UM.pt</display-name><display-name>Dois</display-name></channel>'
    document = xmltv.XmltvDocument(guide(entry("202701022000"), entry("202701022000", channel="outro"), other))
    assert document.ids(["um.pt"]) == document.ids(["UM.pt"]) == document.ids(["Dois", "um.pt"]) == ["um.pt"]
    assert document.ids(["dois"]) == ["outro"]


def listed(data, source, guides=None, programmes=(), **host):
    channel = {"source": "udp://x:1", "title": "Canal Um", "guide": source, "programmes": programmes}
    settings = Settings(data=data, channels={"um": channel}, **host)
    return (guides or Guides(settings)).listed(settings.channels)["um"]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        *((bad, "guide.xml could not be read") for bad in (b"", GOOD[:-30], gzip.compress(GOOD)[:-20], b"<html/>")),
        (guide(), "lists no programmes"),
        (guide(entry("x")), "bad entries skipped in the guide: 1 (line 1: 'x' is not a time)"),
        (PAST, "out of date: it ended on 2020-01-02 at 21:00 UTC; the last good guide stays"),
        (GOOD.replace(b"Canal Um", b"Canal Uno"), "lists nothing for um or Canal Um"),
    ],
)
def test_the_last_good_guide_stays_across_a_restart_too(tmp_path, bad, problem):
    file, guides = tmp_path / "guide.xml", Guides(Settings(data=tmp_path))
    file.write_bytes(lzma.compress(GOOD))
    good = listed(tmp_path, str(file), guides)
    assert not good.problem
    file.write_bytes(bad)
    os.utime(file, (1, 1))
    for after in (listed(tmp_path, str(file), guides), listed(tmp_path, str(file))):
        assert len(after.listings) == 1
        assert after.listings == good.listings
        assert problem in after.problem


def test_the_copy_that_the_first_release_kept_is_still_the_last_good_guide(tmp_path):
    source = str(tmp_path / "gone.xml")
    (tmp_path / "guides").mkdir()
    (tmp_path / "guides" / hashlib.sha256(source.encode()).hexdigest()[:16]).write_bytes(GOOD)
    assert listed(tmp_path, source).listings == listings(GOOD)


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        (
            {"title": "Telejronal"},
            "no title in the guide matches 'Telejronal'; the nearest is 'Telejornal – 2.ª'",
        ),
        ({"category": "Notícias"}, "no category in the guide matches 'Notícias'"),
        ({"title": "Filme", "days": "seg"}, "the guide lists 'Filme', but not with the rule's days or category"),
        ({"title": "telejornal - 2.a"}, ""),
    ],
)
def test_a_rule_that_matches_nothing_is_pointed_out(tmp_path, rule, problem):
    titles = {20: "Telejornal – 2.ª", 21: "Filme", 22: "Teleteatro"}
    (file := tmp_path / "guide.xml").write_bytes(guide(*(entry(f"20770102{h}00", title=t) for h, t in titles.items())))
    assert listed(tmp_path, str(file), programmes=[rule]).problem == problem


def test_a_gzipped_guide_is_fetched_once_a_day_with_its_certificate_checked(tmp_path, monkeypatch):
    (tmp_path / "private.gz").write_bytes(gzip.compress(GOOD))
    pem = certificate(tmp_path)
    with serving(tmp_path, pem) as server:
        source = server.url.replace("://", "://ana:s3cret@") + "/private.gz"
        refused = listed(tmp_path, source)
        assert refused.listings is None
        assert "certificate" in refused.problem
        assert "s3cret" not in refused.problem
        guides = Guides(Settings(data=tmp_path, certificates=pem))
        assert listed(tmp_path, source, guides).listings
        server.requests.clear()
        assert listed(tmp_path, source, guides).listings
        assert not server.requests
        monkeypatch.setattr("time.time", lambda: 10**10)
        listed(tmp_path, source, guides)
        assert server.requests
