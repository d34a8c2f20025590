"""The doctor on a broken installation. tests/ops/test_running.py has it on a sound one."""

import re

from appliance.capture.tape import Status, Tape, now
from tests.capture.rack import free_port
from tests.ops.harness import newswatch
from tests.service.live.boxes import Installation


def test_everything_that_is_wrong_is_told_with_advice_and_no_password(tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    box = Installation(
        tmp_path,
        database=f"postgresql://ana:s3cret@{closed}/news",
        broker=f"redis://:s3cret@{closed}/0",
        mail={"host": "127.0.0.1", "port": int(closed.partition(":")[2]), "user": "ana", "password": "s3cret"},
        retention={"free_gb": 10**9},
        channels={"web": {"source": f"http://ana:s3cret@{closed}/tv"}, "inbox": {"source": str(tmp_path / "absent")}},
    )
    (tape := Tape(box.data, "web")).folder.mkdir(parents=True)
    tape.report(Status(end=now() + 3_600_000))
    status, said = newswatch("doctor", "--config", box.file, NEWSWATCH_MODELS=str(tmp_path / "none"))
    advised = re.findall(r"(?m)^FAIL +(\w+) .*\n {17}[A-Z]", said)
    assert (status, advised) == (1, ["clock", "disk", "broker", "database", "sources", "sources", "mail"]), said
    assert "newswatch models fetch" in said and not (tmp_path / "none").exists()
    assert "s3cret" not in said and "Traceback" not in said


def test_invalid_settings_are_told_with_their_line(tmp_path):
    (file := tmp_path / "site.yaml").write_text(f"data: {tmp_path}/data\nweb: {{listen: 80}}\n")
    status, said = newswatch("doctor", "--config", file)
    assert status == 1 and "site.yaml, line 2: web.listen: write an address and a port" in said
