"""An upgrade in mid-programme.

The stored backup is of version 0.1.0. Its live loop was killed 98 s into the example, in the second story, after it
had taken two files from a watched folder. One subscriber wants to hear of a word of each of the first three stories.
"""

import os
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import jiwer
import pytest

import examples
from appliance import batch
from appliance.capture.tape import Tape
from appliance.service.archive import transcripts
from tests.capture.rack import ffmpeg, lay, until
from tests.service.live.boxes import Installation, postgresql, query

STORED = Path(__file__).with_name("stored") / "0.1.0-on-air.zip"
AIRED = 1_790_020_800_000
STORIES = f'SELECT start, "end", kind, title FROM archive_story WHERE start < {AIRED + 200_000} ORDER BY start'
TURNS = f"SELECT start, words FROM archive_turn WHERE start < {AIRED + 200_000} ORDER BY start"


@pytest.fixture(scope="module")
def aired(tmp_path_factory):
    path = tmp_path_factory.mktemp("aired") / "aired.ts"
    ffmpeg("-i", examples.BULLETIN, "-t", 137, "-c", "copy", path)
    return path, " ".join(word.text for word in batch.transcribe(path, threads=1).words)


@pytest.mark.parametrize("engine", ["SQLite", "PostgreSQL"])
def test_it_opens_whole_and_goes_on(tmp_path, aired, engine):
    (inbox := tmp_path / "inbox").mkdir()
    for name, text in (
        ("greve.txt", "Os professores estão em greve por melhores salários."),
        ("broken.ts", "not media"),
    ):
        (inbox / name).write_text(text)
        os.utime(inbox / name, ns=(10**18, 10**18))
    (inbox / "new.txt").write_text("O Benfica venceu o clássico por dois golos.")
    channels = {"tv": {"source": "udp://127.0.0.1:1"}, "inbox": {"source": str(inbox)}}
    with ExitStack() as stack:
        url = stack.enter_context(postgresql()) if engine == "PostgreSQL" else None
        box = Installation(tmp_path / "box", threads=1, database=url, channels=channels)
        box.run("restore", STORED)
        box.run("user", "list")
        *finished, on_air = query(box, STORIES)
        alerts = query(box, "SELECT id, instant FROM alerts_alert ORDER BY id")
        assert (on_air[2], len(alerts)) == ("open", 2)
        assert query(box, "SELECT unheard FROM archive_channel WHERE name = 'tv'") == [(7000,)]

        end = lay(Tape(box.data, "tv"), aired[0], AIRED)
        with box.start("capture"):
            done = f"SELECT 1 FROM live_cursor WHERE settled > {end - 100} AND unalerted IS NULL AND path = ''"
            until(lambda: query(box, done))
            until(lambda: query(box, "SELECT 1 FROM live_watchedfile WHERE name = 'new.txt' AND state = 'done'"))

        stories = query(box, STORIES)
        assert stories[: len(finished)] == finished
        assert [kind for _, _, kind, _ in stories[len(finished) :]] == ["story", "story"]
        words = [word for start, packed in query(box, TURNS) for word in transcripts.unpack(packed, start)]
        assert all(before.start <= after.start for before, after in pairwise(words))
        errors = jiwer.process_words(aired[1], " ".join(word.text for word in words))
        assert errors.insertions + errors.deletions < 12  # another version heard the first part
        *old, new = query(box, "SELECT id, instant FROM alerts_alert ORDER BY id")
        assert old == alerts and new[1] >= stories[-1][0]
        assert query(box, "SELECT name, state, file_id IS NULL FROM live_watchedfile ORDER BY name") == [
            ("broken.ts", "failed", True),
            ("greve.txt", "done", False),
            ("new.txt", "done", False),
        ]
        assert query(box, "SELECT 1 FROM live_fault") == []
