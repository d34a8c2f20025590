import gzip
import os
from datetime import datetime

import pytest

from appliance.capture import xmltv
from appliance.capture.guide import Guides
from appliance.config import Settings
from appliance.errors import NewswatchError
from tests.capture.rack import certificate, serving


def entry(start, stop=None, title="Telejornal"):
    stop = f'stop="{stop}"' if stop else ""
    return f'<programme channel="um.pt" start="{start}" {stop}><title>{title}</title></programme>'


def guide(*entries):
    channel = '<channel id="um.pt"><display-name>Canal Um</display-name></channel>'
    return f'<?xml version="1.0"?><!DOCTYPE tv SYSTEM "xmltv.dtd"><tv>{channel}{"".join(entries)}</tv>'.encode()


def utc(text):
    return round(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


def spans(data, zone=None):
    return [(listing.start, listing.end) for listing in xmltv.read(data, ["um.pt"], zone).channels["um.pt"]]


GOOD = guide(entry("202701022000", "202701022100"))


@pytest.mark.parametrize(
    ("start", "zone", "instant"),
    [
        ("20000728173300", None, "17:33"),
        ("200007281733 BST", None, "16:33"),
        ("20000728173300 -0330", None, "21:03"),
        ("20000728173300+09:00", None, "08:33"),
        ("20000728173300", "Europe/Madrid", "15:33"),
        ("20000728173300 +0000", "Europe/Lisbon", "16:33"),
    ],
)
def test_times(start, zone, instant):
    assert spans(guide(entry(start, "200007282359")), zone)[0][0] == utc(f"2000-07-28T{instant}")


def test_times_across_a_clock_change():
    times = [utc(f"2026-10-25T{time}") for time in ("00:30", "01:15", "01:45")]
    with_offsets = guide(entry("202610250130 +0100", "202610250115 +0000"), entry("202610250115", "202610250145"))
    local = guide(entry("202610250130", "202610250115"), entry("202610250115", "202610250145"))
    assert spans(with_offsets) == spans(local, "Europe/Lisbon") == [tuple(times[:2]), tuple(times[1:])]


def test_bad_entries_are_counted_and_skipped_and_a_missing_stop_is_the_next_start():
    bad = [entry("202701021000", "202701020900"), entry("soon"), entry("202713011000"), entry("202701021200", title="")]
    data = guide(entry("202701022000"), *bad, entry("202701022100", "202701022200"), entry("202701022300"))
    assert xmltv.read(data, ["um.pt"]).skipped == 5
    assert spans(data) == [(utc(f"2027-01-02T{hour}:00"), utc(f"2027-01-02T{hour + 1}:00")) for hour in (20, 21)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    data = guide(entry("202701022000", "202701022100", "Edição")).decode().encode(encoding)
    assert xmltv.read(data, ["canal um"]).channels["canal um"][0].titles == ("Edição",)


def test_entities_and_size_are_limited(monkeypatch):
    with pytest.raises(NewswatchError, match="XMLTV"):
        xmltv.read(b'<!DOCTYPE tv [<!ENTITY a "aaaa">]><tv>&a;</tv>', ["um.pt"])
    monkeypatch.setattr(xmltv, "MAX_BYTES", 10**6)
    with pytest.raises(NewswatchError, match="limited to 1 MB"):
        xmltv.read(gzip.compress(b" " * 10**7), ["um.pt"])


def listed(data, source, guides=None, **host):
    settings = Settings(
        data=data, channels={"um": {"source": "udp://x:1", "title": "Canal Um", "guide": source}}, **host
    )
    return (guides or Guides(settings)).listed(settings.channels)["um"]


@pytest.mark.parametrize("bad", [b"", GOOD[:-30], gzip.compress(GOOD)[:-20], guide(), b"<html/>", guide(entry("x"))])
def test_the_last_good_guide_stays_across_a_restart_too(tmp_path, bad):
    file, guides = tmp_path / "guide.xml", Guides(Settings(data=tmp_path))
    file.write_bytes(GOOD)
    good = listed(tmp_path, str(file), guides)
    file.write_bytes(bad)
    os.utime(file, (1, 1))
    for after in (listed(tmp_path, str(file), guides), listed(tmp_path, str(file))):
        assert len(after.listings) == 1
        assert after.listings == good.listings
        assert "guide.xml could not be read" in after.problem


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
