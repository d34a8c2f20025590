"""`newswatch transcribe`: as `process`, but words only."""

import argparse

from appliance.commands import process

arguments = process.arguments


def run(args: argparse.Namespace) -> int:
    return process.run(args, words_only=True)
