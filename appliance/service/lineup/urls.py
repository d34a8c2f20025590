from django.urls import path

from appliance.service.lineup import views

urlpatterns = [
    path("channels/settings/", views.overview, name="lineup"),
    path("channels/settings/channel/", views.channel, name="lineup-channel"),
    path("channels/settings/pause/", views.pause, name="lineup-pause"),
    path("channels/settings/text/", views.text, name="lineup-text"),
    path("channels/settings/versions/<number:number>/", views.version, name="lineup-version"),
]
