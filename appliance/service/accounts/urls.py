from django.contrib.auth.views import LogoutView
from django.urls import path

from appliance.service.accounts import entering, views

urlpatterns = [
    path("sign-in/", entering.SignIn.as_view(), name="sign-in"),
    path("sign-in/<number:id>/<token>", entering.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("sign-up/", entering.ask_for_link, {"new": True}, name="sign-up"),
    path("password/", entering.ask_for_link, {"new": False}, name="forgot-password"),
    path("password/<uidb64>/<token>/", entering.ChoosePassword.as_view(), name="choose-password"),
    path("language/", views.language, name="language"),
    path("account/", views.account, name="account"),
    path("account/keys/", views.keys, name="keys"),
    path("account/password/", views.password, name="password"),
    path("account/delete/", views.delete, name="delete-account"),
    path("people/", views.people, name="people"),
    path("people/<number:id>/", views.person, name="person"),
]
