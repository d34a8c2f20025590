"""A recording as the pipeline hears and sees it: 16 kHz mono sound from time 0, and shot changes."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import av
import numpy as np

from appliance.errors import NewswatchError
from appliance.media.demuxer import open_source
from appliance.media.shots import ShotDetector
from appliance.media.soundtrack import Soundtrack
from appliance.timeline import SAMPLES_A_MS, Audio, Floats, Shot

LONGEST = 7 * 24 * 3_600_000  # a few stamps in a tiny file could otherwise stand for years of silence
LONGEST_SAMPLE = 15 * 60_000
PATIENCE = 15_000  # sound waits this long for the picture's next key frame
STATE_THEIR_LENGTH = ("wav", "flac", "ogg", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")  # the others guess it


def sample(path: Path) -> Audio:
    """All the sound of a short recording, such as a jingle or a voice."""
    parts = [np.zeros(0, np.float32)]
    with Recording(path) as recording:
        for audio in recording.read():
            assert isinstance(audio, Audio)
            if audio.end > LONGEST_SAMPLE:
                raise NewswatchError(f"{path}: a sample may last up to {LONGEST_SAMPLE // 60_000} minutes")
            parts.append(audio.samples)
    return Audio(0, np.concatenate(parts))


class Recording:
    def __init__(self, path: Path, service: int | str | None = None, track: int | str | None = None) -> None:
        self.path = Path(path)
        self._open = ExitStack()
        self._source = self._open.enter_context(open_source(self.path, service, track))
        self.has_picture = self._source.video is not None
        stated = (self._source.container.duration or 0) // 1000
        self.duration = stated if 0 < stated < LONGEST else None  # only an estimate: the clock may jump
        self._end = 0
        self._odd = np.zeros(0, np.float32)  # samples short of a whole millisecond

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    def length(self, limit_ms: int) -> int:
        """Where the sound ends, or any instant past the limit. Nothing is decoded. Call it in place of `read`."""
        container, end = self._source.container, 0.0
        if container.format.name in STATE_THEIR_LENGTH and (container.duration or 0) // 1000 > limit_ms:
            return limit_ms + 1
        for position, packet, _ in self._source.packets(picture=False):
            end = max(end, position + 1000 * float((packet.duration or 0) * packet.time_base))
            if end > limit_ms:
                break
        return math.ceil(end)

    def read(self, shots: bool = False) -> Iterator[Audio | Shot]:
        """Contiguous sound. A shot comes before the sound that follows it. Call it once."""
        try:
            yield from self._read(shots)
        except (av.FFmpegError, OSError) as error:
            raise NewswatchError(f"{self.path}: cannot read past {self._end // 1000} s ({error.strerror})") from error

    def _read(self, shots: bool) -> Iterator[Audio | Shot]:
        source = self._source
        sound = Soundtrack(source.audio.codec_context)
        detector = ShotDetector(source.video) if shots and source.video else None
        waiting: deque[Audio] = deque()
        told = 0
        for position, packet, is_sound in source.packets(picture=detector is not None):
            if is_sound:
                if position > LONGEST:
                    raise NewswatchError(
                        f"{self.path}: it lasts over {LONGEST // 86_400_000} days, the most that is read"
                    )
                for samples in sound.add(position, packet):
                    waiting += self._timed(samples)
                    settled = max(detector.settled, self._end - PATIENCE) if detector else self._end
                    while waiting and waiting[0].end <= settled:
                        told = waiting[0].end
                        yield waiting.popleft()
            elif detector and (shot := detector.see(position, packet)) and shot.start > told:
                yield shot
        if not sound.heard:
            raise NewswatchError(f"{self.path}: its audio track holds no sound that can be decoded")
        for samples in sound.finish():
            waiting += self._timed(samples)
        yield from waiting

    def _timed(self, samples: Floats) -> list[Audio]:
        samples = np.concatenate([self._odd, samples])
        whole = len(samples) - len(samples) % SAMPLES_A_MS
        audio, self._odd = Audio(self._end, samples[:whole]), samples[whole:]
        self._end = audio.end
        return [audio] if whole else []
