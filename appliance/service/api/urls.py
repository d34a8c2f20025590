from importlib import import_module
from importlib.util import find_spec

from django.contrib.auth.decorators import login_not_required
from django.urls import path

from appliance.service.api import archive, subscriber  # noqa: F401
from appliance.service.api.routing import api
from appliance.service.setup import APPS

for _module in (f"appliance.service.{app}.api" for app in APPS):
    if find_spec(_module):
        import_module(_module)

_urls = api.urls
for _pattern in _urls[0]:
    login_not_required(_pattern.callback)  # type: ignore[type-var]  # the API asks for a token instead

urlpatterns = [path("api/v1/", _urls)]
