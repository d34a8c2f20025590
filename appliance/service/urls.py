"""The root URLconf: the pages and the API."""

from django.urls import include, path

from appliance.service.pages import common

urlpatterns = [
    path("", include("appliance.service.pages.urls")),
    path("api/v1/", include("appliance.service.api.urls")),
]
handler403, handler404 = common.forbidden, common.not_found
