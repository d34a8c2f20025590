"""Host settings of the web service: its address, database, mail, and who and what it lets in."""

from ipaddress import IPv4Network, IPv6Network
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, SecretStr, field_validator

from appliance.config.section import Section


def _listening(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("write an address and a port, such as 127.0.0.1:8080")
    return address


Listen = Annotated[str, AfterValidator(_listening)]


class Web(Section):
    listen: Listen = "127.0.0.1:8080"
    """Address and port of the site."""
    url: str | None = None
    """The site's address as readers reach it, for links in mail. With `https`, cookies are sent over TLS only."""
    proxy: str | None = None
    """The address of a reverse proxy whose X-Forwarded-For and X-Forwarded-Proto are believed, or `*`."""
    name: str = Field(default="Newswatch", min_length=1, max_length=60)
    """The name on the pages and in mail."""
    language: Literal["pt", "en"] = "pt"
    """The language of mail and pages for a reader who has chosen none."""
    zone: ZoneInfo = Field(default="UTC", validate_default=True)
    """The time zone of a reader who has chosen none, and of imports."""
    threads: int = Field(default=8, ge=4, le=64)
    """How many requests are served at once."""
    clip_cache_gb: float = Field(default=20, gt=0)
    """The most disk that cached clips take. Those played longest ago go first."""
    upload_gb: float = Field(default=20, gt=0)
    """The largest file that the API takes."""

    @field_validator("url")
    @classmethod
    def _whole_site(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url and (parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/")):
            raise ValueError("write an address with no path, such as https://news.example.org")
        return url and f"{parts.scheme}://{parts.netloc}"

    @property
    def address(self) -> str:
        return self.url or f"http://{self.listen.replace('0.0.0.0:', '127.0.0.1:').replace('[::]:', '[::1]:')}"


class Mail(Section):
    host: str | None = None
    """The SMTP server. Without one, each message is a file under `mail/` in the data folder."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """By default 587 for `starttls`, 465 for `tls` and 25 for `none`."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    """How the connection is encrypted. Certificates are checked."""
    user: str = ""
    """The name to sign in to the server with."""
    password: SecretStr = SecretStr("")
    """Its password."""
    sender: str = Field(default="newswatch@localhost", pattern=r"^[^\s@<>]+@[^\s@<>]+$")
    """The address that mail comes from."""


class OpenID(Section):
    issuer: str
    """The provider's address, such as `https://login.example.org/realms/staff`."""
    client_id: str = Field(min_length=1, coerce_numbers_to_str=True)
    """The name under which the provider knows this site."""
    client_secret: SecretStr = SecretStr("")
    """Its secret, unless it is a public client."""
    name: str = Field(default="", max_length=60)
    """What the sign-in page calls the provider."""
    scopes: tuple[str, ...] = ("profile",)
    """Asked for beside `openid` and `email`. Some providers need `groups`."""
    groups_claim: str = "groups"
    """The claim that lists groups or roles. Dots lead into it, as in `realm_access.roles`."""
    roles: dict[str, Literal["subscriber", "editor", "operator"]] = Field(min_length=1)
    """The role of each group: subscriber, editor or operator."""
    teams: dict[str, Annotated[str, Field(pattern=r"^\S(.{0,98}\S)?$")]] = {}
    """The team of each group."""
    session_hours: int = Field(default=12, ge=1, le=720)
    """How long a sign-in lasts, and so how soon a change of groups takes effect."""

    @field_validator("issuer")
    @classmethod
    def _secure(cls, url: str) -> str:
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if not (is_local or (parts.scheme == "https" and parts.hostname)) or parts.query or "@" in parts.netloc:
            raise ValueError("write the provider's https address, such as https://login.example.org/realms/staff")
        return url.removesuffix("/.well-known/openid-configuration").rstrip("/")


class Access(Section):
    sign_up: bool = True
    """Whether people can ask for an account on the site."""
    domains: tuple[str, ...] = ()
    """Mail domains whose verified addresses need no approval from an operator."""
    link_days: int = Field(default=14, ge=1, le=365)
    """For how many days an alert's link plays its story without signing in."""
    openid: OpenID | None = None
    """An OpenID Connect provider through which staff sign in."""


class Webhooks(Section):
    allow: tuple[IPv4Network | IPv6Network, ...] = ()
    """Private networks that webhooks may reach, such as `10.1.0.0/16`. Public addresses are always allowed."""


class ServiceSettings(Section):
    web: Web = Web()
    database: SecretStr | None = None
    """A URL such as `postgresql://user:password@host/newswatch`. Without one, SQLite in the data folder."""
    mail: Mail = Mail()
    access: Access = Access()
    webhooks: Webhooks = Webhooks()
    gender: bool = True
    """Whether the gender of voices is estimated, stored and shown."""

    @field_validator("database")
    @classmethod
    def _postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgres://", "postgresql://")):
            raise ValueError("write a postgresql:// URL, or leave this out for SQLite")
        return url
