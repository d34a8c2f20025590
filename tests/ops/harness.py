"""What surrounds an appliance under test: systemd's socket, a scrape, a sender, and a look into its database."""

import os
import queue
import socket
import sqlite3
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from appliance.capture.tape import Tape
from tests import material
from tests.capture.rack import PATIENCE_S, sending, until
from tests.service.live.boxes import NEWSWATCH

ROOT = Path(__file__).parents[2]
PATIENCE = PATIENCE_S


class Notices:
    """The socket that systemd gives to a unit of Type=notify. It is always read, as a full one blocks the sender."""

    def __init__(self, listener, watchdog_s):
        given = {"NOTIFY_SOCKET": listener.getsockname(), "WATCHDOG_USEC": str(round(watchdog_s * 1e6))}
        self.environment = os.environ | given
        self._lines = queue.Queue()
        threading.Thread(target=self._listen, args=[listener], daemon=True).start()

    def until(self, line):
        """Everything that is said up to that line."""
        said, deadline = [], time.monotonic() + PATIENCE
        while line not in said:
            said.append(self._lines.get(timeout=deadline - time.monotonic()))
        return said

    def within(self, seconds):
        with suppress(queue.Empty):
            return self._lines.get(timeout=seconds)

    def _listen(self, listener):
        with suppress(OSError):
            while notice := listener.recv(4096):
                for line in notice.decode().splitlines():
                    self._lines.put(line)


@contextmanager
def notices(watchdog_s=60):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"{folder}/notify")
        yield Notices(listener, watchdog_s)
        listener.shutdown(socket.SHUT_RD)


def samples(page):
    """By name, less its prefix, and then the labels' values: "channel_gaps tv"."""
    return {
        " ".join([sample.name.removeprefix("newswatch_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }


def scrape(box):
    with suppress(OSError), urllib.request.urlopen(f"http://{box.values['metrics']['listen']}/metrics") as response:
        return samples(response.read().decode())
    return {}


def newswatch(*arguments, **environment):
    """Its status, and all that it printed."""
    command, both = [*NEWSWATCH, *map(str, arguments)], {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, env=os.environ | environment, text=True, timeout=PATIENCE, **both)
    return done.returncode, done.stdout


def speaking(source, folder):
    """A sender of Portuguese speech, in real time."""
    speech = np.concatenate([material.speech(voice).samples for voice in ("pt_female", "pt_male")])
    file = material.save(folder / "speech.wav", speech)
    return sending("-stream_loop", -1, "-i", file, "-c:a", "mp2", "-f", "mpegts", f"{source}?pkt_size=1316")


def sql(box, statement):
    with closing(sqlite3.connect(box.data / "newswatch.sqlite", timeout=60, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def words_arrive(box, channel="tv"):
    """Waits until sound that is not recorded yet has been, and its words are in the archive. Gives where that was."""
    since = Tape(box.data, channel).status().end
    until(lambda: sql(box, f"SELECT 1 FROM archive_turn WHERE start > {since} LIMIT 1"), PATIENCE)
    return since
