"""Host settings of the web service."""

from appliance.config.section import Section


class Web(Section):
    listen: str = "127.0.0.1:8080"
    """Address and port of the site."""


class ServiceSettings(Section):
    web: Web = Web()
