"""Stores a small installation of this version, for every later one to open: python -m tests.ops.stored.make

Run it for each release. The files of released versions are never made again.
"""

from importlib.metadata import version
from pathlib import Path

import tests.service.site  # noqa: F401 - configures Django, on a scratch folder
from appliance.ops import upgrade
from appliance.ops.backup import dump
from appliance.service import setup
from appliance.service.accounts.models import Token, _digest
from appliance.service.archive.models import Correction, KnownVoice, pack_voiceprint
from appliance.service.channels import versions
from appliance.service.channels.models import Airing, Version
from appliance.service.clock import HOUR
from appliance.service.live.models import Cursor, Fault
from appliance.service.publishing import storage
from appliance.stories.vectors import embed
from tests.service.builders import MATCH, QUAKE, STRIKE, air, mailbox, person, profile, story, words

AIRED = 1_790_020_800_000
TOKEN = "nw_stored"


def main():
    upgrade.migrate()
    ana = person("operator", "ana@example.org")
    Token.objects.create(user=ana, digest=_digest(TOKEN), hint=TOKEN[:8])
    profile(ana, "Sismos", text="sismo")
    versions.propose(
        "channels: {rtp1: {source: 'udp://127.0.0.1:1', paused: true}}", setup.host(), Version.Origin.API, ana.email
    )
    channel = storage.channel("rtp1", "RTP 1")
    news = storage.programme(channel, "Telejornal", AIRED, AIRED + HOUR)
    for number, text in enumerate((QUAKE, STRIKE)):
        (row,) = air(story(text, AIRED + number * 60_000, entities=[("Ovar", "place")], vector=embed([text])[0]))
    air(words(MATCH, AIRED + 120_000))
    mailbox()
    Correction.objects.create(channel=channel, start=row.start, end=row.end, kind="pin", editor=ana)
    KnownVoice.objects.create(name="Ana", voiceprint=pack_voiceprint((0.6, 0.8)))
    times = {"start": news.start, "end": news.end, "opens": news.start, "closes": news.end}
    Airing.objects.create(channel=channel, title=news.title, programme=news, state="done", **times)
    Fault.objects.create(channel=channel, start=AIRED + 200_000, end=AIRED + 204_000, reason="a segment cannot be read")
    Cursor.objects.create(channel=channel, start=0, heard=AIRED + HOUR, settled=AIRED + HOUR)
    (setup.host().data / "secret").write_text("the key of a stored installation, which guards nothing\n")
    dump.save(setup.host(), Path(__file__).with_name(f"{version('newswatch')}.zip"))


if __name__ == "__main__":
    main()
