"""Opening a file so that its content cannot send FFmpeg to other files or to the network.

FFmpeg is allowed no protocol at all, and reads only what is handed to it from here.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from appliance.errors import NewswatchError

MOST_PLAYLISTS = 256  # a playlist may name itself
LARGEST_PLAYLIST = 16 << 20
OPTIONS = {
    "protocol_whitelist": "none",
    "merge_pmt_versions": "1",  # a transport stream that moves its sound to another PID keeps one track
}
WAV_OPTIONS = {"max_size": "65536", "max_probe_packets": "1"}  # large packets, not all searched for hidden AC-3


@contextmanager
def open_file(path: Path) -> Iterator[InputContainer]:
    if not path.exists() and re.match(r"\w+:/", str(path)):
        raise NewswatchError(f"{path.parts[0]}// is an address, and only files are read: make it a channel's source")
    if not path.is_file():
        raise NewswatchError(f"{path}: {'this is not a file' if path.exists() else 'there is no such file'}")
    if not path.stat().st_size:
        raise NewswatchError(f"{path}: the file is empty")
    folder = _Folder(path)
    with folder.first() as file:
        try:
            container = av.open(
                file,
                "r",
                container_options=OPTIONS | (WAV_OPTIONS if path.suffix.lower() == ".wav" else {}),
                io_open=folder.other,
                buffer_size=1 << 17,
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError) as error:
            raise NewswatchError(f"{path}: this is not audio or video that can be read ({error.strerror})") from error
        with container:
            yield container


class _File(io.FileIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        """A damaged index may point anywhere. FFmpeg copes with a failed seek, but not with an exception."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


class _Folder:
    """Hands FFmpeg the file itself and, for an HLS playlist, the files in the playlist's folder tree."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.playlists = 0
        self.refused = False

    def first(self) -> io.IOBase:
        file = self._open(self.path)
        file.name = f"media{self.path.suffix}"  # type: ignore[attr-defined]  # FFmpeg would read the real name as a URL
        return file

    def other(self, url: str, flags: int, options: dict[str, str]) -> io.IOBase:
        if self.refused:  # PyAV holds one exception at a time, and prints any further one
            return io.BytesIO()
        self.refused = True
        root = self.path.parent.resolve()
        target = (root / url).resolve()
        if not self.playlists or re.match(r"\w+:", url) or not target.is_relative_to(root):
            raise NewswatchError(f"{self.path}: it points to {url!r}, but only a playlist's own folder is read")
        if not target.is_file():
            raise NewswatchError(f"{self.path}: it lists {url!r}, which is missing")
        file = self._open(target)
        self.refused = False
        return file

    def _open(self, path: Path) -> io.IOBase:
        try:
            with path.open("rb") as file:
                if file.read(7) != b"#EXTM3U":
                    return _File(path)
                rest = file.read(LARGEST_PLAYLIST)
        except OSError as error:
            raise NewswatchError(f"{path}: {error.strerror}") from error
        self.playlists += 1
        if self.playlists > MOST_PLAYLISTS or len(rest) == LARGEST_PLAYLIST:
            raise NewswatchError(
                f"{self.path}: over {MOST_PLAYLISTS} playlists, or one over {LARGEST_PLAYLIST >> 20} MB"
            )
        return io.BytesIO(b"#EXTM3U" + rest + b"\n#EXT-X-ENDLIST\n")  # or FFmpeg would wait for it to grow
