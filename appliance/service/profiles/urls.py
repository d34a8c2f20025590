from django.urls import path

from appliance.service.profiles import views

urlpatterns = [
    path("", views.home, name="home"),
    path("profiles/", views.listing, name="profiles"),
    path("profiles/new/", views.edit, name="new-profile"),
    path("profiles/<number:id>/", views.edit, name="profile"),
    path("profiles/<number:id>/delete/", views.delete, name="delete-profile"),
    path("topics/", views.topic_choices, name="topics"),
]
