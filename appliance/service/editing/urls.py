from django.urls import path

from appliance.service.editing import views

urlpatterns = [
    path("editing/", views.log, name="corrections"),
    path("editing/undo/<number:id>/", views.undo, name="undo"),
    path("editing/known/", views.known, name="known"),
    path("editing/stories/<channel>/<number:instant>/", views.edit, name="edit"),
    path("editing/programmes/<channel>/<number:instant>/jingle/", views.mark_jingle, name="mark-jingle"),
]
