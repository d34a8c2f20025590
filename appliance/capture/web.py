"""HTTP and HTTPS for sources and guides, over one session that keeps its cookies and connections.

FFmpeg checks a playlist's certificate but not those of the segments that it lists, so it is given
no protocol and reads only what is fetched here.
"""

import http.client
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

import certifi
import requests
import urllib3
from requests.auth import AuthBase, HTTPBasicAuth, HTTPDigestAuth

from appliance.errors import NewswatchError

PATIENCE_S = 15
DOWNLOAD_S = 60
MOST_REDIRECTIONS = 10
READ_BYTES = 1 << 18


class Site:
    """Fetches with an address's credentials, which go to its own host only. Tvheadend asks for digests."""

    def __init__(self, address: str, certificates: str | None) -> None:
        parts = urlsplit(address)
        self.address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._certificates = certificates or certifi.where()
        self._logins: dict[str, tuple[bytes, bytes]] = {}  # by origin, as are the answers to their challenges
        self._answers: dict[str, AuthBase] = {}
        self._take_login(address)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "Newswatch"
        pools = self._session.get_adapter("http://").poolmanager  # type: ignore[attr-defined]
        pools.pool_classes_by_scheme = pools.pool_classes_by_scheme | {"http": _IcyPool}

    def read(
        self, url: str, most_bytes: int, part: tuple[int, int] | None = None, within_s: float = DOWNLOAD_S
    ) -> tuple[str, bytes]:
        """The address after any redirection, and what is there. `part` is an offset and a length."""
        headers = {"Range": f"bytes={part[0]}-{sum(part) - 1}", "Accept-Encoding": "identity"} if part else {}
        data, deadline = bytearray(), time.monotonic() + within_s
        with self._get(url, headers) as response:
            for chunk in _body(response):
                data += chunk
                if len(data) > most_bytes:
                    raise NewswatchError(f"the server sent over {most_bytes >> 20} MB")
                if time.monotonic() > deadline:
                    raise NewswatchError(f"the download took more than {within_s} s")
        is_whole = part and response.status_code != http.HTTPStatus.PARTIAL_CONTENT
        return response.url, bytes(data[part[0] : sum(part)] if part and is_whole else data)

    @contextmanager
    def stream(self, url: str) -> Iterator[tuple[str, Iterator[bytes]]]:
        """The address after any redirection, and its bytes as they come."""
        with self._get(url, {}) as response:
            yield response.url, _body(response)

    def _get(self, url: str, headers: dict[str, str]) -> requests.Response:
        for _ in range(MOST_REDIRECTIONS):
            with _explained():
                if urlsplit(url).scheme not in ("http", "https"):
                    raise NewswatchError("it points to something that is not a web address")
                origin = self._take_login(url)
                answer = self._answers.get(origin, _anonymous)
                options: dict = {"verify": self._certificates, "timeout": PATIENCE_S, "allow_redirects": False}
                response = self._session.get(url, headers=headers, auth=answer, stream=True, **options)
                if response.ok and not response.is_redirect:
                    return response
                response.close()
                if target := self._session.get_redirect_target(response):
                    url = urljoin(url, target)
                elif response.status_code == 401 and origin in self._logins and origin not in self._answers:
                    self._answers[origin] = _answer(response, *self._logins[origin])
                else:
                    if response.status_code == 401:
                        self._answers.pop(origin, None)  # it may ask in another way next time
                    raise NewswatchError(f"the server answered {response.status_code} {response.reason}")
        raise NewswatchError("the server redirects without end")

    def _take_login(self, url: str) -> str:
        """Gives the address's origin. A login for a host's plain port holds for its encrypted one too."""
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
        if parts.username:
            login = unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or "")
            self._logins |= {origin: login} | ({} if parts.port else {f"https://{parts.hostname}:443": login})
        return origin


def _anonymous(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """With no `auth` at all, `requests` would look in ~/.netrc."""
    return request


def _answer(challenge: requests.Response, user: bytes, password: bytes) -> AuthBase:
    offers = challenge.raw.headers.getlist("WWW-Authenticate")
    if any(offer.lower().startswith("digest") for offer in offers):
        return _Digest(user.decode(errors="replace"), password.decode(errors="replace"))
    return HTTPBasicAuth(user, password)


class _Digest(HTTPDigestAuth):
    def handle_401(self, r: requests.Response, **options: object) -> requests.Response:
        """A server may make several offers, which `requests` would run together."""
        offers = [offer for offer in r.raw.headers.getlist("WWW-Authenticate") if offer.lower().startswith("digest")]
        if known := [offer for offer in offers if "sha-512-256" not in offer.lower()]:
            r.headers["WWW-Authenticate"] = known[0]
        return super().handle_401(r, **options)


def _body(response: requests.Response) -> Iterator[bytes]:
    with _explained():
        while chunk := response.raw.read1(READ_BYTES, decode_content=True):
            yield chunk


@contextmanager
def _explained() -> Iterator[None]:
    """The libraries' errors quote the address, which may be a secret, so only their first cause is passed on."""
    try:
        yield
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        cause: BaseException = error
        while earlier := cause.__cause__ or cause.__context__:
            cause = earlier
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise OSError(0, f"its certificate is refused: {cause.verify_message}") from None
        if isinstance(cause, OSError) and (cause.strerror or isinstance(cause, TimeoutError)):
            raise cause from None
        if isinstance(error, requests.ConnectionError | urllib3.exceptions.ProtocolError):
            raise OSError(0, "the server broke off") from None
        raise NewswatchError(f"the request failed: {type(cause).__name__}") from None


class _IcyResponse(http.client.HTTPResponse):
    """SHOUTcast 1 answers `ICY 200 OK`."""

    def _read_status(self) -> tuple[str, int, str]:
        if self.fp.peek(4)[:4] != b"ICY ":
            return super()._read_status()  # type: ignore[misc]
        status, _, reason = self.fp.readline(200)[4:].decode("latin-1").strip().partition(" ")
        return "HTTP/1.0", int(status), reason


class _IcyConnection(urllib3.connection.HTTPConnection):
    response_class = _IcyResponse


class _IcyPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _IcyConnection
