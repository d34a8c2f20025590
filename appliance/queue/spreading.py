"""Files over the processing boxes, for `process`, `transcribe` and `ingest`."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from appliance.audio.sounds import Sounds
from appliance.config import Settings
from appliance.errors import Crashed, NewswatchError, Unavailable
from appliance.pipeline import Heard, Request
from appliance.queue.batching import Batcher
from appliance.speech.utterance import Utterance
from appliance.timeline import Segment

PATIENCE_S = 300


@contextmanager
def spread(settings: Settings, threads: int | None = None) -> Iterator[dict[str, Any]]:
    """The `threads` and `hear` arguments of `batch.run`: the broker's workers if there is one, else this machine."""
    if not settings.broker:
        yield {"threads": threads}
        return
    from appliance.queue.client import Client

    boxes = Client(settings.broker)
    batcher = Batcher(boxes)
    try:
        if not boxes.slots():
            raise NewswatchError("; ".join(boxes.problems))
        yield {"threads": boxes.slots() + 1, "hear": lambda requests: hear(batcher, requests)}
    finally:
        batcher.close()


def hear(batcher: Batcher, requests: Sequence[Request]) -> list[Heard]:
    """`pipeline.hear`, as backlog. It gives up if the workers stay away or keep failing."""
    futures, well = batcher.submit(requests, live=False), time.monotonic()
    while wait(futures, 1).not_done:
        if batcher.closed:
            raise Unavailable("processing is being stopped")
        if batcher.workers.slots() and not batcher.problem:
            well = time.monotonic()
        elif time.monotonic() - well > PATIENCE_S:
            for future in futures:
                future.cancel()
            raise Unavailable(batcher.problem or f"no worker has been running for {PATIENCE_S} s")
    return [outcome(request, future) for request, future in zip(requests, futures, strict=True)]


def outcome(request: Request, future: Future[Heard]) -> Heard:
    """A piece that crashes every worker is put down as speech with no words, and the rest goes on."""
    try:
        return future.result()
    except Crashed:
        piece = request.piece
        sounds = Sounds((Segment(piece.start, piece.end, "speech" if piece.speech else "noise"),), (), "clean")
        return Heard(piece.start, piece.end, sounds, Utterance((), request.languages[0], piece.speech))
