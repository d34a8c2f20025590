"""The bulletin's picture and teletext, from its script and its truth.

usage: python -m examples.making.video      (draws them again, and keeps the sound)
"""

import functools
import io
import json
import textwrap
import tomllib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from .. import BROADCAST, BULLETIN, TRUTH
from . import teletext
from .pictures import SIZE, picture, ticker

FPS = 25
SCRIPT = tomllib.loads(Path(__file__).with_name("script.toml").read_text("utf-8"))
STRAP_DELAY_S, STRAP_S = 0.8, 4
SUBTITLE_LAG_S = 4  # as if they were typed live
CRAWL_PIXELS = 3  # a picture
Record = dict[str, Any]


def draw(sound: bytes, truth: Record) -> None:
    """`sound` is an MP4, whose audio is copied."""
    with av.open(io.BytesIO(sound)) as source:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in source.decode(audio=0)])
    crawl = np.asarray(ticker(SCRIPT["ticker"]))
    with av.open(io.BytesIO(sound)) as source, av.open(BULLETIN, "w", options={"movflags": "faststart"}) as file:
        step = source.streams.audio[0].rate // FPS
        audio = file.add_stream_from_template(source.streams.audio[0])
        video = file.add_stream("libx264", FPS, {"crf": "27", "preset": "veryfast", "g": "50", "threads": "1"})
        video.width, video.height = SIZE
        packets = [packet for packet in source.demux(audio=0) if packet.size]
        for number in range(round(truth["duration"] * FPS)):
            while packets and packets[0].pts <= number * step:
                packets[0].stream = audio
                file.mux(packets.pop(0))
            is_loud = samples[number // 3 * 3 * step :][: 3 * step].std() > 0.07
            view, *rest = _shown(truth, number / FPS + 0.001)
            pixels = _pixels(view, *rest, bool(is_loud)).copy()
            if view != "titles":
                pixels[-len(crawl) :] = crawl.take(np.arange(SIZE[0]) + number * CRAWL_PIXELS, axis=1, mode="wrap")
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            file.mux(video.encode(frame))
        for packet in packets:
            packet.stream = audio
        file.mux(packets + video.encode(None))
    _broadcast(truth)


def names(truth: Record) -> list[Record]:
    """A guest, or a reporter, is named early in their first turn."""
    first = {turn["speaker"]: turn["start"] + STRAP_DELAY_S for turn in reversed(truth["turns"])}
    return [
        {"start": round(start, 3), "end": round(start + STRAP_S, 3), "speaker": speaker, "text": text}
        for speaker, start in sorted(first.items(), key=lambda pair: pair[1])
        if (text := SCRIPT["straps"].get(speaker))
    ]


def _shown(truth: Record, time: float) -> tuple[str, str, str, str]:
    """The view, who is in it, the headline and the name strap."""
    view = ["titles", *(shot["view"] for shot in truth["shots"] if shot["start"] <= time)][-1]
    speaker = ["", *(turn["speaker"] for turn in truth["turns"] if turn["start"] - 0.16 <= time)][-1]
    title = ["", *(story["title"] for story in truth["stories"] if story["start"] - 0.16 <= time)][-1]
    return view, speaker, title, next((n["text"] for n in truth["names"] if n["start"] <= time < n["end"]), "")


@functools.lru_cache(4)
def _pixels(view: str, speaker: str, caption: str, name: str, mouth_open: bool) -> np.ndarray:
    return np.asarray(picture(view, speaker, caption, name, mouth_open))


def _broadcast(truth: Record) -> None:
    """An MP4 cannot hold teletext."""
    pages = sorted(_pages(truth))
    with av.open(BULLETIN) as source, av.open(BROADCAST, "w") as file:
        copies = {stream: file.add_stream_from_template(stream) for stream in source.streams}
        text = file.add_mux_stream("dvb_teletext")
        text.metadata["language"] = "por"
        for packet in (packet for packet in source.demux() if packet.size):
            while pages and pages[0][0] <= packet.dts * packet.time_base:
                time, lines = pages.pop(0)
                page = av.Packet(teletext.page(lines))
                page.stream, page.time_base = text, Fraction(1, 1000)
                page.pts = page.dts = round(1000 * time)
                file.mux(page)
            packet.stream = copies[packet.stream]
            file.mux(packet)


def _pages(truth: Record) -> Iterator[tuple[float, list[str]]]:
    for sentence in (sentence for turn in truth["turns"] for sentence in turn["sentences"]):
        lines = textwrap.wrap(sentence["text"], teletext.LONGEST_LINE, break_on_hyphens=False)
        pace = (sentence["end"] - sentence["start"]) / len(sentence["text"])
        for at in range(0, len(lines), 2):
            yield sentence["start"] + SUBTITLE_LAG_S + pace * len(" ".join(lines[:at])), lines[at : at + 2]
        yield sentence["end"] + SUBTITLE_LAG_S, []


def write(sound: bytes, truth: Record) -> None:
    truth = truth | {"names": names(truth), "ticker": SCRIPT["ticker"]}
    draw(sound, truth)
    TRUTH.write_text(json.dumps(truth, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    write(BULLETIN.read_bytes(), json.loads(TRUTH.read_text("utf-8")))
