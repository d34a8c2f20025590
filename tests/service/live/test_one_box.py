"""`newswatch run`, as a site would start it."""

import psutil

from appliance.capture.tape import Tape
from tests import material
from tests.capture.rack import FFMPEG, free_port, running, until
from tests.service.live.boxes import Installation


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
        box.change(channels={"one": first, "two": second})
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

        stopped = appliance.find("serve")
        stopped.suspend()
        until(lambda: not stopped.is_running())
        until(box.serves)

        family = appliance.process.children(recursive=True)
        appliance.process.kill()
        until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
    assert Tape(box.data, "one").status().state == "stopped"
