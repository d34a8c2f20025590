"""Signing up, signing in, and a forgotten password.

The password is chosen from the link in the mail. So nobody can set one for an address that is not theirs,
and the site's answer is the same whether or not an address has an account.
"""

from datetime import timedelta
from typing import Any

from django.contrib import auth, messages
from django.contrib.auth import views as django_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from appliance.service.accounts import federation, links, notices, openid, throttle
from appliance.service.accounts.forms import TOO_MANY, AddressForm, SignInForm
from appliance.service.accounts.models import User
from appliance.service.pages import common
from appliance.service.setup import host

AFTER_PROVIDER = "after_provider"  # in the session: where they were going


class SignIn(django_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        access = host().access
        offered = {"sign_up": access.sign_up, "provider": access.openid and {"name": access.openid.name}}
        return {**super().get_context_data(**context), "site_name": host().web.name, **offered}

    def form_valid(self, form: Any) -> HttpResponse:
        return throttle.remember_browser(super().form_valid(form), form.get_user())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        response.status_code = 429 if form.has_error("__all__", "throttled") else 200
        return response


class ChoosePassword(django_views.PasswordResetConfirmView):
    template_name = "accounts/choose_password.html"

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        return None if user and user.is_federated else user

    def form_valid(self, form: Form) -> HttpResponse:
        user: User = form.save()  # type: ignore[attr-defined]
        if not user.verified:
            _verify(user)
        if user.is_suspended:
            return common.message(self.request, _("Suspended"), _("An operator has suspended this account."))
        if not user.is_active:
            text = _("Your address is confirmed. We will write to you when an operator has approved your account.")
            return common.message(self.request, _("Waiting for approval"), text)
        auth.login(self.request, user)
        return throttle.remember_browser(redirect("home"), user)


@login_not_required
def ask_for_link(request: HttpRequest, new: bool) -> HttpResponse:
    if new and not host().access.sign_up:
        raise Http404
    form = AddressForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/ask_for_link.html", {"form": form, "new": new})
    email = form.cleaned_data["email"]
    if not (throttle.MAILS_A_CLIENT.allows(request.META["REMOTE_ADDR"]) and throttle.MAILS_AN_ADDRESS.allows(email)):
        return common.message(request, _("Not sent"), TOO_MANY, 429)
    if new:
        fields = {"language": translation.get_language(), "zone": form.cleaned_data["zone"], "password": "!"}
        User.objects.get_or_create(email=email, defaults=fields)
    user = User.objects.filter(email=email).first()
    if user and user.is_federated:
        text = _("Your account has no password here. Sign in through your organisation.")
        notices.tell(user, _("Choose a new password"), text, _("Sign in"), reverse("sign-in"))
    elif user:
        subject = _("Choose a new password") if user.verified else _("Confirm your address")
        text = _(
            "Someone, we hope you, asked for this link. It works for one day. If it was not you, ignore this message."
        )
        notices.tell(user, subject, text, _("Choose a password"), links.to_choose_password(user))
    sent = (
        _("We have sent you a link, which works for one day.")
        if new
        else _("If that address has an account, we have sent it a link.")
    )
    return common.message(request, _("Check your mail"), sent)


@login_not_required
def sign_in_by_link(request: HttpRequest, id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=id, is_active=True).first()
    if not (user and links.SignInTokens().check_token(user, token)):
        return common.message(
            request, _("This link no longer works"), _("It has been used, or is more than a day old."), 404
        )
    if request.method == "POST":
        auth.login(request, user)
        return redirect("home")
    return render(request, "accounts/sign_in_link.html", {"owner": user})


@login_not_required
@never_cache
def through_provider(request: HttpRequest, returning: bool) -> HttpResponse:
    """A link starts it, not a form: the pages' policy lets no form lead to another site."""
    if not host().access.openid:
        raise Http404
    if not throttle.PROVIDER_VISITS.allows(request.META["REMOTE_ADDR"]):
        return common.message(request, _("Not allowed"), TOO_MANY, 429)
    try:
        return _return_from_provider(request) if returning else _leave_for_provider(request)
    except openid.Refused as refusal:
        messages.error(request, str(refusal))
        return redirect_to_login(request.session.get(AFTER_PROVIDER) or reverse("home"))


def _leave_for_provider(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session[AFTER_PROVIDER] = wanted if url_has_allowed_host_and_scheme(wanted, None) else ""
    return openid.begin(request, host().web.address + reverse("openid-return"))


def _return_from_provider(request: HttpRequest) -> HttpResponse:
    user = federation.admit(openid.finish(request))
    wanted = request.session.pop(AFTER_PROVIDER, "")
    auth.login(request, user)
    request.session.set_expiry(timedelta(hours=openid.provider().session_hours))
    return HttpResponseRedirect(wanted or reverse("home"))


def _verify(user: User) -> None:
    user.verified, user.is_active = True, user.has_trusted_domain
    user.save(update_fields=["verified", "is_active"])
    if not user.is_active:
        text = format_lazy(_("{address} has asked for an account."), address=user.email)
        notices.tell_operators(_("An account is waiting for approval"), text, _("Accounts"), reverse("people"))
