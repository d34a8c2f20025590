from django.urls import path

from appliance.service.alerts import views

urlpatterns = [
    path("unsubscribe/<key>", views.unsubscribe, name="unsubscribe"),
    path("feeds/<key>.atom", views.feed, name="feed"),
]
