"""Each app's `urls` module brings its own paths."""

from importlib.util import find_spec

from django.urls import include, path

from appliance.service import converters, pages  # noqa: F401
from appliance.service.setup import APPS

_modules = [f"appliance.service.{app}.urls" for app in APPS]
urlpatterns = [
    path("healthz", pages.health, name="health"),
    *(path("", include(module)) for module in _modules if find_spec(module)),
]
handler403, handler404 = pages.forbidden, pages.not_found
