"""`newswatch run`, as a site would start it."""

import os

import numpy as np
import psutil

from appliance import hub
from appliance.capture.tape import Tape, now
from appliance.timeline import RATE
from tests import material
from tests.capture.rack import FFMPEG, free_port, lay, running, until
from tests.service.live.boxes import Installation, query


def test_from_the_least_settings_to_an_alert_with_changes_while_running(tmp_path):
    first, second = ({"source": f"udp://127.0.0.1:{free_port()}", "language": "en"} for _ in range(2))
    box = Installation(tmp_path, channels={"one": first}, threads=1)
    clip = material.speech("john", 8)
    word = max(clip.text.replace(".", " ").replace(",", " ").split(), key=len)
    token = box.subscriber("ana@example.org")
    with box.start("run") as appliance:
        until(lambda: box.serves() and Tape(box.data, "one").status().written)
        box.api(token, "profiles", {"name": "Watch", "text": word})
        recorder = appliance.find("appliance.capture.recorder", "one")
        box.change(channels={"one": first, "two": second}, loops=2)
        until(lambda: appliance.find("live", "2/2")).kill()  # the one that will follow the new channel
        until(lambda: Tape(box.data, "two").status().written)
        box.file.write_text(box.file.read_text() + "chanels: {}\n")
        with running(
            *FFMPEG,
            "-re",
            "-stream_loop",
            -1,
            "-i",
            material.save(tmp_path / "a.wav", clip.samples),
            "-f",
            "mpegts",
            second["source"],
        ):
            until(lambda: list(box.data.glob("mail/*.eml")))
        assert until(lambda: box.api(token, f"search?q={word}")["results"])
        assert "did you mean channels?" in (box.data / "capture.json").read_text()
        assert appliance.find("appliance.capture.recorder", "one") == recorder
        assert appliance.find("live", "1/2") and not appliance.find("live", "1/1")

        stopped = appliance.find("serve")
        stopped.suspend()
        until(lambda: not stopped.is_running())
        until(box.serves)

        family = appliance.process.children(recursive=True)
        appliance.process.kill()
        until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
    assert Tape(box.data, "one").status().state == "stopped"


def test_words_go_on_after_a_foreign_language_whose_model_cannot_be_fetched(tmp_path):
    (models := tmp_path / "models").mkdir()
    for name in set(hub.usual()) - {"whisper-base"}:
        hub.location(name, models).symlink_to(hub.prepared(name))
    talks = [np.pad(material.speech(voice, 12).samples, (0, 3 * RATE)) for voice in ("john", "pt_female")]
    box = Installation(tmp_path, threads=1)
    end = lay(Tape(box.data, "tv"), material.save(tmp_path / "a.wav", np.concatenate(talks)), start := now() - 600_000)
    box.run("user", "list")
    with box.start("live", env=os.environ | {"NEWSWATCH_MODELS": str(models), "HF_HUB_OFFLINE": "1"}):
        until(lambda: query(box, f"SELECT 1 FROM live_cursor WHERE settled > {end - 100}"))
    assert query(box, f"SELECT 1 FROM archive_turn WHERE language = 'pt' AND start > {start + 12_000}")
    # The English is either stored or listed.
    middle = f'start < {start + 6000} AND "end" > {start + 5000}'
    assert query(box, f"SELECT 1 FROM archive_turn WHERE {middle} UNION SELECT 1 FROM live_fault WHERE {middle}")
