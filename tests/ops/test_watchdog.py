"""The notify protocol and the journal, over real sockets."""

import os
import signal
import subprocess
import sys

import pytest

from tests.capture.rack import running, until
from tests.ops.harness import PATIENCE, notices

# Its loop hangs for as long as a file exists. Only then is it overdue, however slow the machine.
PART = """
import os, sys, time
from appliance.daemon import heartbeat, watchdog

def work():
    while os.path.exists(sys.argv[1]):
        heartbeats.beat("job", -1)
        time.sleep(0.05)

watchdog.PATIENCE_S = 1
heartbeats = heartbeat.begin()
heartbeats.ready()
heartbeats.repeat("job", work, 0.05, within_s=3600)
"""

# In a mount namespace of its own, where the journal's fixed path is this test's socket.
JOURNAL = """
import logging, os, socket, sys
from appliance.daemon import heartbeat

os.makedirs("/run/systemd/journal")
journal = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
journal.bind("/run/systemd/journal/socket")
os.environ["JOURNAL_STREAM"] = f"{os.fstat(2).st_dev}:{os.fstat(2).st_ino}"
heartbeat.begin()
address = "http://ana:s3cret@tv.example/1?token=s3cret"
logging.getLogger("appliance.capture").error("lost %s", address, exc_info=OSError(address))
sys.stdout.buffer.write(journal.recv(65536))
"""


def test_pings_follow_progress_and_not_a_timer(tmp_path):
    hang = tmp_path / "hang"
    with notices(0.4) as systemd, running(sys.executable, "-c", PART, hang, env=systemd.environment) as part:
        assert systemd.until("WATCHDOG=1")[0] == "READY=1"
        hang.touch()
        systemd.until("STATUS=no progress in: job")
        assert systemd.within(1.5) is None
        assert part.poll() is None
        hang.unlink()
        assert systemd.until("WATCHDOG=1") == ["STATUS=running", "WATCHDOG=1"]
        part.terminate()
        systemd.until("STOPPING=1")
        assert part.wait(PATIENCE) == 0


def test_a_reload_starts_again_in_the_same_process(tmp_path):
    with notices() as systemd, running(sys.executable, "-c", PART, tmp_path / "x", env=systemd.environment) as part:
        for _ in range(2):
            systemd.until("WATCHDOG=1")
            part.send_signal(signal.SIGHUP)
            assert "RELOADING=1" in systemd.until("READY=1")
        assert part.poll() is None


def test_with_no_systemd_it_touches_a_file_and_ends_itself_when_it_hangs(tmp_path):
    alive, hang = tmp_path / "alive", tmp_path / "hang"
    with running(sys.executable, "-c", PART, hang, env=os.environ | {"NEWSWATCH_ALIVE": str(alive)}) as part:
        until(alive.exists, PATIENCE)
        hang.touch()
        assert part.wait(PATIENCE) == os.EX_SOFTWARE


@pytest.mark.root
def test_the_journal_gets_fields_and_no_password():
    inside = ["sh", "-c", 'mount -t tmpfs -o size=1m none /run && exec "$@"', "sh", sys.executable, "-c", JOURNAL]
    entry = subprocess.run(["unshare", "--mount", *inside], check=True, stdout=subprocess.PIPE, timeout=PATIENCE).stdout
    assert {b"PRIORITY=3", b"LOGGER=appliance.capture", b"SYSLOG_IDENTIFIER=newswatch"} <= set(entry.splitlines())
    assert b"lost http://ana:***@tv.example/1?token=***" in entry
    assert b"s3cret" not in entry
