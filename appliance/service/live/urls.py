from django.urls import path

from appliance.service.live import views

urlpatterns = [
    path("live/", views.channels, name="live"),
    path("live/<channel>/", views.transcript, name="live-channel"),
]
