"""Worker processes whose `hear` does what a piece's start says, in place of hearing it."""

import os

import numpy as np

from appliance.pipeline import Request
from appliance.timeline import Piece

DIES, HANGS, RAISES, WAITS = 666, 777, 888, 999

SITE = f"""
import functools, os, pathlib, sys, time

if "appliance.queue.cores" in sys.orig_argv:
    from appliance import pipeline

    @functools.wraps(pipeline.hear)
    def hear(requests):
        start, folder = requests[0].piece.start, pathlib.Path(__file__).parent
        with (folder / "heard").open("a") as heard:
            print(start, file=heard)
        if start == {DIES}:
            os.kill(os.getpid(), 9)
        if start == {RAISES}:
            raise OSError("no such model")
        while start == {HANGS} or (start == {WAITS} and not (folder / "go").exists()):
            time.sleep(0.05)
        return []

    pipeline.hear = hear
"""


def search_path(folder):
    (folder / "sitecustomize.py").write_text(SITE)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def heard(folder):
    """The starts of the pieces that have reached a process, in order."""
    return list(map(int, (folder / "heard").read_text().split())) if (folder / "heard").exists() else []


def batch(start):
    """Larger than a pipe's buffer."""
    return [Request(Piece(start, np.zeros(1 << 18, np.float32)), ("pt",), None)]
