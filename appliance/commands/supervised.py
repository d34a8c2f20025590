"""Runs a command for `capture` or `run`, and stops it when they are gone, however they went."""

import os
import signal
import sys
import threading

from appliance import cli


def _stop_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    sys.exit(cli.main())
