"""A channel as DVB sends it, for `benchmarks.live`: MP2 sound, and perhaps MPEG-2 pictures of 720x576.

The picture is synthetic: moving scenes under a logo and a clock, with a headline for each story and a name in each.
"""

import tempfile
from pathlib import Path

import numpy as np

from appliance.timeline import RATE
from benchmarks.screen import clips
from benchmarks.screen.layouts import FORMATS, Layout
from benchmarks.screen.programmes import Script, Strap, render
from tests import material
from tests.capture.rack import ffmpeg

PICTURE_S, STORY_S, SHOT_S = 120, 30, 6  # the picture goes round


def programme(files, seconds, target):
    """The speech again and again, each time at another speed, so that it is not taken for a repeat."""
    speech = np.concatenate([material.load(file) for file in files])
    rounds, length = [], 0
    while length < seconds * RATE:
        times = np.arange(0, len(speech) - 1, (1, 1.04, 0.96, 1.08, 0.92)[len(rounds) % 5] + len(rounds) // 5 / 100)
        rounds.append(np.interp(times, np.arange(len(speech)), speech).astype(np.float32))
        length += len(times)
    return material.save(target, np.concatenate(rounds)[: round(seconds * RATE)])


def picture(ticker, folder):
    texts, straps = clips.TEXTS["pt"], []
    for start, headline, name in zip(range(0, PICTURE_S, STORY_S), texts["headlines"], texts["names"], strict=False):
        straps.append(Strap(start + 1, start + STORY_S - 1, "headline", headline))
        straps.append(Strap(start + 13, start + 18, "name", name.replace("|", "\n")))
    script = Script(PICTURE_S, list(range(SHOT_S, PICTURE_S, SHOT_S)), straps, texts["ticker"])
    render(folder / "drawn.ts", Layout(*FORMATS[0], ticker="  •  " if ticker else None), script)
    coding = ["-c:v", "mpeg2video", "-g", 12, "-bf", 2, "-b:v", "2M", "-maxrate", "2.5M", "-bufsize", "1800k"]
    ffmpeg("-i", folder / "drawn.ts", "-an", *coding, "-flags", "+ildct+ilme", folder / "picture.mkv")
    return folder / "picture.mkv"


def make(target, speech, seconds, video=False, ticker=False):
    with tempfile.TemporaryDirectory() as scratch:
        inputs = ["-i", programme(speech, seconds, Path(scratch) / "speech.wav")]
        if video:
            inputs += ["-stream_loop", -1, "-i", picture(ticker, Path(scratch)), "-c:v", "copy", "-t", seconds]
        sound = ["-c:a", "mp2", "-ar", 48_000, "-ac", 2, "-b:a", "128k"]
        ffmpeg(*inputs, *sound, "-muxrate", 8 * bytes_a_second(video), "-f", "mpegts", target)


def bytes_a_second(video):
    """The stream is padded to be constant."""
    return 375_000 if video else 25_000
