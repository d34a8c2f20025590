"""Which service of a multiplex to follow, and which of its tracks. Works on files and live sources alike."""

import logging
import re
import threading
from typing import NamedTuple

import av.logging
from av import AudioStream, VideoStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from appliance.errors import NewswatchError

ACCESSORY = Disposition.visual_impaired | Disposition.descriptions | Disposition.comment | Disposition.dependent
DESCRIBED = {"qad", "nar"}  # the language codes that European broadcasters give to audio description

QUIET = -8  # AV_LOG_QUIET, which PyAV does not name

_log_level = threading.Lock()
logging.getLogger("libav").addHandler(logging.NullHandler())


class Service(NamedTuple):
    number: int
    name: str
    streams: list[Stream]

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)

    @property
    def tracks(self) -> list[AudioStream]:
        return [stream for stream in self.streams if isinstance(stream, AudioStream)]

    @property
    def picture(self) -> VideoStream | None:
        """The first picture that is not cover art."""
        pictures = [
            s for s in self.streams if isinstance(s, VideoStream) and Disposition.attached_pic not in s.disposition
        ]
        return next((stream for stream in pictures if stream.codec_context), None)


class Choice(NamedTuple):
    audio: AudioStream
    video: VideoStream | None


def choose(container: InputContainer, service: int | str | None = None, track: int | str | None = None) -> Choice:
    """`service` is a number or a name. `track` is a language code, or a number from 1 within the service."""
    chosen = _service(services(container), service)
    audio = _track(chosen.tracks, track)
    if audio.codec_context is None:
        raise NewswatchError("its sound is in a format that cannot be decoded")
    return Choice(audio, chosen.picture)


def describe(container: InputContainer) -> list[str]:
    lines = []
    for service in services(container):
        lines.append(f"service {service}")
        if picture := service.picture:
            lines.append(f"  picture: {picture.codec_context.name} {picture.width}x{picture.height}")
        lines += [f"  track {line}" for line in _listed(service.tracks)]
    return lines


def services(container: InputContainer) -> list[Service]:
    """The services of a transport stream. Anything else is one service."""
    found: list[Service] = []
    if container.format.name in ("mpegts", "rtp", "rtsp", "sdp"):
        for part in re.split(r"(?m)^  (?=Program \d+|No Program)", _summary(container)):
            if number := re.match(r"Program (\d+)", part):
                name = re.search(r"service_name *: (.*)", part)
                indices = re.findall(r"(?m)^ {2,4}Stream #0:(\d+)", part)
                streams = [stream for stream in container.streams if str(stream.index) in indices]
                found.append(Service(int(number[1]), name[1].strip() if name else "", streams))
    return [service for service in found if service.streams] or [Service(1, "", list(container.streams))]


def _summary(container: InputContainer) -> str:
    """PyAV has no interface to services but FFmpeg's printed summary, which needs the log switched on."""
    with _log_level:
        av.logging.set_level(av.logging.INFO)
        try:
            return container.dumps_format()  # type: ignore[attr-defined]
        finally:
            # Not `set_level(None)`: a message on its way from another thread would then raise inside PyAV.
            av.logging.set_libav_level(QUIET)
            av.logging.restore_default_callback()


def _service(offered: list[Service], wanted: int | str | None) -> Service:
    audible = [service for service in offered if service.tracks]
    if not audible:
        raise NewswatchError("it has no audio track")
    listing = ", ".join(map(str, audible))
    if wanted is None:
        # One service cut out of a multiplex may still announce the others.
        sent = [service for service in audible if any(map(_carries_sound, service.tracks))] or audible
        if len(sent) > 1:
            raise NewswatchError(f"it carries several services, so choose one: {listing}")
        return sent[0]
    for service in audible:
        if str(wanted).strip().casefold() in (str(service.number), service.name.casefold()):
            return service
    raise NewswatchError(f"it has no service {wanted} with sound, only: {listing}")


def _track(tracks: list[AudioStream], wanted: int | str | None) -> AudioStream:
    name = str(wanted).strip().casefold()
    fitting = [t for n, t in enumerate(tracks, 1) if wanted is None or name in (str(n), (t.language or "").casefold())]
    if not fitting:
        raise NewswatchError(f"it has no audio track {wanted}, only: {'; '.join(_listed(tracks))}")
    return min(fitting, key=lambda t: (not _carries_sound(t), _accessory(t), Disposition.default not in t.disposition))


def _carries_sound(track: AudioStream) -> bool:
    """Broadcasters announce tracks that they are not sending."""
    return bool(track.codec_context and track.codec_context.sample_rate)


def _accessory(track: AudioStream) -> bool:
    return bool(track.disposition & ACCESSORY) or track.language in DESCRIBED


def _listed(tracks: list[AudioStream]) -> list[str]:
    lines = []
    for number, track in enumerate(tracks, 1):
        codec = track.codec_context.codec.canonical_name if track.codec_context else "unknown"
        codec = "mp2/mp3" if codec == "mp3" else codec  # a transport stream announces both alike
        note = " (audio description or commentary)" if _accessory(track) else ""
        lines.append(f"{number}: {track.language or 'und'} {codec}{note}")
    return lines
