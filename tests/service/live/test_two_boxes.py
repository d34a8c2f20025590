"""The whole appliance on two boxes, with each of its parts killed in mid-programme. It needs root, for the network."""

import email
import email.policy
import json
import re
import time
import urllib.request
from contextlib import ExitStack
from itertools import pairwise

import jiwer
import psycopg
import pytest

import examples
from appliance import batch
from appliance.capture.tape import Tape
from appliance.job import Job
from appliance.service.archive import transcripts
from tests import material
from tests.capture.rack import FFMPEG, free_port, running, sound_of, until
from tests.service.live.boxes import Installation, other_box, postgresql, redis_server

TRUTH = json.loads(examples.TRUTH.read_text())
STORIES = [story for story in TRUTH["stories"] if story["kind"] == "story"][:2]
SECONDS = STORIES[-1]["end"]


def own_word(story):
    """The longest word of the story's introduction that no other story has."""
    inside, outside = [], set()
    for turn in TRUTH["turns"]:
        said = re.findall(r"\w+", " ".join(sentence["text"] for sentence in turn["sentences"]).lower())
        if not story["start"] <= turn["start"] < story["end"]:
            outside.update(word[:5] for word in said)
        elif not inside:
            inside = said
    return max((word for word in inside if word[:5] not in outside), key=len)


@pytest.mark.root
def test_nothing_recorded_is_lost_and_nothing_is_stored_twice(tmp_path):
    source = f"udp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        over_there, our_address = stack.enter_context(other_box())
        broker, database = stack.enter_context(redis_server(our_address)), stack.enter_context(postgresql())
        channels = {"tv": {"source": source, "jingles": str(examples.JINGLES)}}
        box = Installation(tmp_path / "service", database=database, broker=broker.url, channels=channels)
        processing = Installation(tmp_path / "processing", broker=broker.url, threads=1)
        worker = stack.enter_context(processing.start("work", prefix=over_there))
        token = box.subscriber("ana@example.org")
        capture, service = stack.enter_context(box.start("capture")), stack.enter_context(box.start("serve"))
        tape, sql = Tape(box.data, "tv"), stack.enter_context(psycopg.connect(database, autocommit=True)).execute
        until(box.serves, 120)
        for story in STORIES:
            box.api(token, "profiles", {"name": own_word(story), "text": own_word(story)})
        until(lambda: tape.status().state != "stopped" and sql("SELECT 1 FROM live_reading").fetchone(), 120)

        send = ["-re", "-i", examples.BULLETIN, "-t", SECONDS, "-c", "copy", "-f", "mpegts", f"{source}?pkt_size=1316"]
        stack.enter_context(running(*FFMPEG, *send))
        began = until(tape.segments)[0].start

        def at(share):
            time.sleep(max(began / 1000 + share * SECONDS - time.time(), 0))

        for share, daemon in ((0.2, worker), (0.4, broker), (0.55, service)):
            at(share)
            daemon.kill()
            time.sleep(1)
            daemon.start()
        until(lambda: capture.find("live")).kill()
        at(0.8)
        capture.find("appliance.capture.recorder").kill()
        at(1)

        def settled():
            status = tape.status()
            assert "refusing" not in (box.data / "live.json").read_text()
            return status.state == "down" and sql("SELECT settled FROM live_reading").fetchone()[0] > status.end - 200

        until(settled, 600)
        until(lambda: not sql("SELECT 1 FROM alerts_delivery WHERE due IS NOT NULL").fetchone(), 120)
        stored = sql('SELECT kind, start, "end" FROM archive_story ORDER BY start').fetchall()
        spoken = [
            w.text
            for (row,) in sql("SELECT words FROM archive_turn ORDER BY start")
            for w in transcripts.unpack(row, 0)
        ]
        alerted = [instant for (instant,) in sql("SELECT instant FROM alerts_alert ORDER BY instant")]
        mail = [
            email.message_from_bytes(p.read_bytes(), policy=email.policy.default) for p in box.data.glob("mail/*.eml")
        ]
        links = {
            link for m in mail for link in re.findall(r"http\S+/stories/\S+", m.get_body(("plain",)).get_content())
        }
        assert [urllib.request.urlopen(link).status for link in links] == [200] * len(STORIES)
        assert capture.stop() == 0

    # The recorder's absence is the only hole, and it is on record.
    segments = tape.segments()
    (hole,) = tape.holes(began, segments[-1].end, 300)
    assert hole.reason == "the recorder was not running"
    assert any(gap.start <= hole.start + 50 and gap.end >= hole.end - 50 for gap in tape.gaps())
    assert abs(segments[-1].end - began - SECONDS * 1000) < 4000

    recording = material.save(tmp_path / "recording.wav", sound_of(segments))
    whole = batch.process(recording, Job(jingles=examples.JINGLES), threads=1)
    assert jiwer.wer(" ".join(word.text for word in whole.words), " ".join(spoken)) < 0.03
    assert [kind for kind, *_ in stored] == [story.kind for story in whole.stories]
    assert all(before[2] <= after[1] for before, after in pairwise(stored))
    assert len(alerted) == len(STORIES)
    assert all(
        s["start"] - 4 < (instant - began) / 1000 < s["end"] + 4 for s, instant in zip(STORIES, alerted, strict=True)
    )
