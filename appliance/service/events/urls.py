from django.urls import path

from appliance.service.events import views

urlpatterns = [
    path("events/", views.top, name="events"),
    path("events/<day:when>/", views.top, name="events-of"),
    path("events/<number:id>/", views.timeline, name="event"),
]
