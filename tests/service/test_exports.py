"""An archived story's downloads."""

import json

from appliance.formats import WRITERS
from appliance.service import clock
from appliance.service.archive.models import MediaFile
from appliance.service.publishing import storage
from tests.service.builders import QUAKE, STRIKE, T0, air, client, story


def test_every_download_says_where_and_when_it_aired_and_labels_its_speakers(site):
    address = site().web.address
    storage.programme(storage.channel("rtp1", "RTP 1"), "Telejornal", T0, T0 + clock.HOUR)
    air(story(STRIKE, speaker="S1"))
    (row,) = air(story(QUAKE, T0 + clock.MINUTE, speaker="S7"))
    MediaFile.objects.create(channel=row.channel, start=T0, end=T0 + clock.HOUR, house_id="LX98-0042")
    reader = client("subscriber")
    files = {name: reader.get(f"{row.get_absolute_url()}download/{name}").text for name in WRITERS}
    result = json.loads(files["json"])
    assert result["broadcast"] == {
        "channel": "rtp1",
        "channel_title": "RTP 1",
        "programme": "Telejornal",
        "aired": f"{clock.local(T0):%Y-%m-%d}T20:01:00.000+00:00",
        "url": address + row.get_absolute_url(),
        "house_id": "LX98-0042",
    }
    assert all("Telejornal" in text and row.get_absolute_url() in text for name, text in files.items() if name != "srt")
    assert result["speakers"][0]["id"] == result["turns"][0]["speaker"] == "S1"
    assert "<v S1>" in files["vtt"] and "<v S1>" in reader.get(f"/clips/rtp1/{row.start}-{row.end}/captions.vtt").text
