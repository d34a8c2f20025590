"""A capture board: V4L2 frames and ALSA samples, both stamped by the wall clock and encoded once."""

import os
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction

import av
from av.container import InputContainer

from appliance.capture.order import BoardInput
from appliance.errors import NewswatchError
from appliance.media.remuxer import Encoder, Packets, remux
from appliance.media.scaler import STANDARD_RASTERS

PATIENCE_S = 5
WALL_CLOCK = {"v4l2": {"timestamps": "abs"}}  # ALSA's stamps are the wall clock's already


def receive(inputs: Sequence[BoardInput]) -> Iterator[bytes]:
    """Each half is read by its own thread, so that neither overruns while the other waits."""
    arrived: queue.SimpleQueue[tuple[int, av.Packet] | Exception] = queue.SimpleQueue()
    stop = threading.Event()

    def read(place: int, container: InputContainer, encoder: Encoder) -> None:
        try:
            for raw in container.demux():
                if stop.is_set():
                    return
                for packet in encoder.encode(raw):
                    arrived.put((place, packet))
            raise NewswatchError("the board stopped")
        except Exception as error:
            arrived.put(error)

    def packets() -> Packets:
        while True:
            try:
                item = arrived.get(timeout=PATIENCE_S)
            except queue.Empty:
                raise TimeoutError from None
            if isinstance(item, Exception):
                raise item
            yield item

    with ExitStack() as stack:
        containers = [stack.enter_context(_open(half)) for half in inputs]
        encoders = [_encoder(container, half) for container, half in zip(containers, inputs, strict=True)]
        for place, half in enumerate(zip(containers, encoders, strict=True)):
            reader = threading.Thread(target=read, args=(place, *half), daemon=True)
            reader.start()
            stack.callback(reader.join)
        stack.callback(stop.set)
        yield from remux([encoder.stream for encoder in encoders], packets())


def _encoder(container: InputContainer, half: BoardInput) -> Encoder:
    """An analogue picture does not say what shape it is."""
    stream, shape = container.streams[0], None
    if isinstance(stream, av.VideoStream) and (half.aspect or (stream.width, stream.height) in STANDARD_RASTERS):
        shape = Fraction((half.aspect or "4:3").replace(":", "/"))
    return Encoder(stream, follow_stamps=True, shape=shape)


def _open(half: BoardInput) -> InputContainer:
    os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")  # PyAV's ALSA looks where it was built
    options = WALL_CLOCK.get(half.driver, {}) | half.options
    try:
        return av.open(half.name, "r", half.driver, container_options=options, timeout=PATIENCE_S)
    except (av.FFmpegError, ValueError) as error:
        raise NewswatchError(f"cannot open {half.name}: {getattr(error, 'strerror', error)}") from error
