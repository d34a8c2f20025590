"""HTTP and HTTPS for sources and guides.

FFmpeg checks a playlist's certificate but not those of the segments that it lists, so it is given
no protocol and reads only what is fetched here.
"""

import io
import re
import ssl
import urllib.error
import urllib.request as request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPException, HTTPResponse
from urllib.parse import unquote, urljoin, urlsplit

import av
import certifi
from av.container import InputContainer

from appliance.errors import NewswatchError

PATIENCE_S = 15  # an HLS playlist may rest for 10 s
LARGEST_PLAYLIST = 16 << 20
PLAYLIST = b"#EXTM3U"
REFERENCE = re.compile(r'(?m)^[^#\s]\S*|(?<=URI=")[^"]*')
OPTIONS = {"protocol_whitelist": "none", "http_persistent": "0", "http_multiple": "0", "extension_picky": "0"}


class Site:
    """Fetches with an address's credentials, which go to its own host only. Tvheadend asks for digests."""

    def __init__(self, address: str, certificates: str | None) -> None:
        parts = urlsplit(address)
        place = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        self.address = place.geturl()
        self.certificates = certificates or certifi.where()
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            root = f"{place.scheme}://{place.netloc}"
            passwords.add_password(None, root, unquote(parts.username), unquote(parts.password or ""))
        self._opener = request.OpenerDirector()  # the usual one would open file: and ftp: too
        self._opener.addheaders = [("User-Agent", "Newswatch")]
        for handler in (
            request.ProxyHandler(),
            request.UnknownHandler(),
            request.HTTPHandler(),
            request.HTTPSHandler(context=ssl.create_default_context(cafile=self.certificates)),
            request.HTTPBasicAuthHandler(passwords),
            request.HTTPDigestAuthHandler(passwords),
            request.HTTPRedirectHandler(),
            request.HTTPDefaultErrorHandler(),
            request.HTTPErrorProcessor(),
        ):
            self._opener.add_handler(handler)

    def get(self, url: str, headers: dict[str, str] | None = None) -> HTTPResponse:
        try:
            return self._opener.open(request.Request(url, headers=headers or {}), timeout=PATIENCE_S)
        except urllib.error.HTTPError as error:
            error.close()
            raise NewswatchError(f"the server answered {error.code} {error.reason}") from None
        except urllib.error.URLError as error:
            raise error.reason if isinstance(error.reason, OSError) else NewswatchError(error.reason) from None
        except (HTTPException, ValueError) as error:  # their texts quote the path, which may be a secret
            raise NewswatchError(f"the request failed: {type(error).__name__}") from None


@contextmanager
def open_media(site: Site, options: dict[str, str]) -> Iterator[InputContainer]:
    """A stream or an HLS playlist. If it ends because something could not be fetched, that is the error."""
    fetcher = _Fetcher(site)
    try:
        first = fetcher.open(site.address, 0, {})
        with av.open(
            first,
            "r",
            "hls" if isinstance(first, io.BytesIO) else None,
            container_options=options | OPTIONS,
            io_open=fetcher.open,
            timeout=PATIENCE_S,
            metadata_errors="replace",
        ) as container:
            yield container
    except av.FFmpegError:
        if not fetcher.failure:
            raise
    finally:
        for body in list(fetcher.bodies):
            body.close()
    if fetcher.failure:
        raise fetcher.failure


class _Fetcher:
    """FFmpeg cannot carry an exception, so the first one is kept and everything reads as empty from then on."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.failure: Exception | None = None
        self.bodies: set[_Body] = set()

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except (NewswatchError, OSError, av.FFmpegError) as error:
            self.failure = error
        except HTTPException:
            self.failure = NewswatchError("the server broke off")

    def open(self, url: str, flags: int, options: dict[str, str]) -> "_Body | io.BytesIO":
        with self.noting():
            if not self.failure:
                return self._decrypted(url, options) if url.startswith("crypto+http") else self._fetch(url, options)
        return io.BytesIO()

    def _fetch(self, url: str, options: dict[str, str]) -> "_Body | io.BytesIO":
        last = int(options.get("end_offset", 0)) - 1
        response = self.site.get(url, {"Range": f"bytes={options.get('offset', 0)}-{last}"} if last >= 0 else None)
        with ExitStack() as stack:
            stack.enter_context(response)
            if (head := response.read(len(PLAYLIST))) != PLAYLIST:
                return _Body(self, _chunks(head, response), stack.pop_all())
            text = (head + response.read(LARGEST_PLAYLIST)).decode(errors="replace")
        # FFmpeg does not know where a redirection has led.
        playlist = io.BytesIO(REFERENCE.sub(lambda found: urljoin(response.url, found[0]), text).encode())
        playlist.name = url  # where FFmpeg reloads it from
        return playlist

    def _decrypted(self, url: str, options: dict[str, str]) -> "_Body":
        """Opened alone, a segment does have its certificate checked."""
        checked = {
            "protocol_whitelist": "crypto,http,https,tcp,tls",
            "tls_verify": "1",
            "ca_file": self.site.certificates,
        }
        stack = ExitStack()
        raw = stack.enter_context(av.open(url, "r", "data", container_options=options | checked, timeout=PATIENCE_S))
        return _Body(self, (bytes(packet) for packet in raw.demux()), stack)


class _Body:
    def __init__(self, fetcher: _Fetcher, chunks: Iterator[bytes], resources: ExitStack) -> None:
        self._fetcher, self._chunks, self._resources, self._rest = fetcher, chunks, resources, b""
        fetcher.bodies.add(self)

    def read(self, size: int) -> bytes:
        with self._fetcher.noting():
            if not self._rest and not self._fetcher.failure:
                self._rest = next(self._chunks, b"")
        chunk, self._rest = self._rest[:size], self._rest[size:]
        return chunk

    def close(self) -> None:
        self._fetcher.bodies.discard(self)
        self._resources.close()


def _chunks(head: bytes, response: HTTPResponse) -> Iterator[bytes]:
    yield head
    while chunk := response.read1(1 << 15):
        yield chunk
