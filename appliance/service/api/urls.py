from django.contrib.auth.decorators import login_not_required
from django.urls import path

from appliance.service.api import (  # noqa: F401  (each adds its routes)
    archive,
    clips,
    compliance,
    coverage,
    destinations,
    directory,
    editing,
    files,
    lineup,
    reports,
    speaking,
    subscriber,
    teams,
    texts,
)
from appliance.service.api.router import api

_urls = api.urls
for _pattern in _urls[0]:
    login_not_required(_pattern.callback)  # type: ignore[type-var]  # the API asks for a token instead

urlpatterns = [path("", _urls)]
