"""Runs a command for `capture` or `run`, and stops it when they are gone, however they went."""

import os
import signal
import sys
import threading

from appliance import cli


def _outlive_nobody() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_outlive_nobody, daemon=True).start()
    sys.exit(cli.main())
