"""`newswatch run`: `capture`, with `serve` beside it."""

import argparse

from appliance.commands import capture

arguments = capture.arguments


def run(args: argparse.Namespace) -> None:
    capture.run(args, beside=["serve"])
