"""The whole appliance on two boxes, with each of its parts killed in mid-programme. It needs root, for the network."""

import email
import email.policy
import json
import re
import urllib.request
from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import psycopg
import pytest

import examples
from appliance import batch
from appliance.capture.reader import TapeReader
from appliance.capture.tape import Tape, now
from appliance.driver.readers import Bookmark
from appliance.service.archive import transcripts
from appliance.timeline import RATE, shifted
from tests.capture.rack import FFMPEG, ffmpeg, free_port, running, until
from tests.driver.workers import JOB, driven
from tests.service.live.boxes import Installation, other_box, postgresql, redis_server

TRUTH = json.loads(examples.TRUTH.read_text())
STORIES = [story for story in TRUTH["stories"] if story["kind"] == "story"][:2]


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
def test_nothing_recorded_is_lost_and_nothing_is_stored_twice(tmp_path, batcher):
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
        until(box.serves)
        for story in STORIES:
            box.api(token, "profiles", {"name": own_word(story), "text": own_word(story)})
        until(lambda: tape.status().state != "stopped" and sql("SELECT 1 FROM live_cursor").fetchone())

        # The bulletin goes round for as long as the steps below take.
        send = ["-re", "-stream_loop", -1, "-i", examples.BULLETIN, "-c", "copy", "-f", "mpegts"]
        sender = stack.enter_context(running(*FFMPEG, *send, f"{source}?pkt_size=1316"))
        began = until(tape.segments)[0].start

        def recorded(seconds):
            until(lambda: tape.status().end > began + seconds * 1000)

        for seconds, daemon in ((15, worker), (30, broker), (45, service)):
            recorded(seconds)
            daemon.kill()
            daemon.start()
        until(lambda: sql("SELECT heard FROM live_cursor").fetchone()[0] > began + 30_000)
        capture.find("live").kill()
        recorded(STORIES[-1]["start"] + 15)
        capture.process.suspend()  # or the recorder may be back before any sound is lost
        capture.find("appliance.capture.recorder").kill()
        killed = now()
        until(lambda: now() > killed + 2000)
        capture.process.resume()
        until(lambda: len(tape.segments(killed + 2000)) > 1)
        sender.kill()

        def settled():
            done = "SELECT 1 FROM live_cursor WHERE settled > %s AND unalerted IS NULL"
            status = tape.status()
            assert "refusing" not in (box.data / "live.json").read_text()
            return status.state == "down" and sql(done, [status.end - 200]).fetchone()

        until(settled)
        until(lambda: not sql("SELECT 1 FROM alerts_delivery WHERE due IS NOT NULL").fetchone())
        stored = sql('SELECT kind, start, "end" FROM archive_story ORDER BY start').fetchall()
        turns = sql("SELECT run, start, words FROM archive_turn ORDER BY start").fetchall()
        alerted = [instant for (instant,) in sql("SELECT instant FROM alerts_alert ORDER BY instant")]
        mail = [
            email.message_from_bytes(p.read_bytes(), policy=email.policy.default) for p in box.data.glob("mail/*.eml")
        ]
        links = {
            link for m in mail for link in re.findall(r"http\S+/stories/\S+", m.get_body(("plain",)).get_content())
        }
        assert [urllib.request.urlopen(link).status for link in links] == [200] * len(STORIES)
        assert capture.stop() == 0

    # Every hole is on record, and one is the recorder's absence.
    end = tape.segments()[-1].end
    holes = tape.holes(began, end, 300)
    assert "the recorder was not running" in [hole.reason for hole in holes if hole.start <= killed + 1000 < hole.end]
    assert all(any(gap.start <= h.start + 50 and gap.end >= h.end - 50 for gap in tape.gaps()) for h in holes)

    # On a slow machine the hole is long enough to end a stretch, and each is a recording of its own.
    stretches = sorted({int(run.partition("-")[2]) for run, _, _ in turns})
    words, stories = [], []
    for start, stop in pairwise([*stretches, end]):
        chunks = TapeReader(tape, stop).read(Bookmark(start), start)
        sound = np.concatenate([chunk.audio.samples for chunk in chunks if chunk.stretch == start])
        # Rounding to 16 bits would change about one word in a hundred.
        sound.tofile(tmp_path / "raw")
        ffmpeg("-f", "f32le", "-ar", RATE, "-i", tmp_path / "raw", "-c:a", "pcm_f32le", tmp_path / "tape.wav")
        words += shifted(batch.process(tmp_path / "tape.wav", JOB, threads=1), start).words
        stories += driven(TapeReader(tape, stop), batcher, start=start).stories
    spoken = [word for _, start, packed in turns for word in transcripts.unpack(packed, start)]
    assert [(word.text, word.start) for word in spoken] == [(word.text, word.start) for word in words]
    assert stored == [(story.kind, story.start, story.end) for story in stories]
    said_at = {word.start: word.text.lower().strip(".,") for word in spoken}
    assert [said_at[instant] for instant in alerted] == [own_word(story) for story in STORIES]
