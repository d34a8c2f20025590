from django.urls import path

from appliance.service.archive import downloads, views

urlpatterns = [
    path("archive/", views.channels, name="archive"),
    path("archive/<channel>/<day:when>/", views.day, name="day"),
    path("archive/<channel>/programmes/<number:instant>/", views.programme, name="programme"),
    path("stories/<channel>/<number:instant>/", views.story, name="story"),
    path("stories/<channel>/<number:instant>/picture.jpg", downloads.picture, name="picture"),
    path("stories/<channel>/<number:instant>/download/<format>", downloads.export, name="export"),
    path("clips/<channel>/<number:start>-<number:end>/<name>", downloads.clip, name="clip"),
]
