"""One's own account, and for operators, everyone's."""

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from appliance.service.accounts import links, notices, throttle
from appliance.service.accounts.access import Request, requires
from appliance.service.accounts.forms import TOO_MANY, RoleForm
from appliance.service.accounts.models import Role, Token, User, new_key
from appliance.service.alerts.forms import SettingsForm
from appliance.service.alerts.models import Delivery
from appliance.service.pages import common
from appliance.service.setup import host

MOST_TOKENS = 20


def account(request: Request) -> HttpResponse:
    form = SettingsForm(
        request.POST if request.method == "POST" else None, instance=User.objects.get(pk=request.user.pk)
    )
    if form.is_valid():
        form.save()
        messages.success(request, _("Your settings are saved."))
        return redirect("account")
    context = {
        "form": form,
        "feed": host().web.address + reverse("feed", args=[request.user.feed_key]),
        "tokens": Token.objects.filter(user=request.user),
        "last_call": Delivery.objects.filter(alert__user=request.user, way=Delivery.Way.WEBHOOK, attempts__gt=0).last(),
        "bounce": Delivery.bounces().filter(alert__user=request.user).last(),
    }
    return render(request, "accounts/account.html", context)


@login_not_required
@require_POST
def language(request: Request) -> HttpResponse:
    if request.user.is_authenticated and request.POST.get("language") in dict(settings.LANGUAGES):
        User.objects.filter(pk=request.user.pk).update(language=request.POST["language"])
    return set_language(request)


@require_POST
def keys(request: Request) -> HttpResponse:
    user, tokens = request.user, Token.objects.filter(user=request.user)
    if (field := request.POST.get("renew")) in ("feed_key", "webhook_secret"):
        User.objects.filter(pk=user.pk).update(**{field: new_key()})
        messages.success(request, _("Replaced. The old one no longer works."))
    elif digest := request.POST.get("revoke", "").replace("\0", ""):
        tokens.filter(digest=digest).delete()
    elif tokens.count() < MOST_TOKENS:
        response = render(request, "accounts/token.html", {"token": Token.issue(user)})
        response["Content-Location"] = reverse("account")
        return response
    else:
        messages.error(request, _("You have 20 tokens, which is the most. Revoke one first."))
    return redirect("account")


def password(request: Request) -> HttpResponse:
    user = request.user
    if user.is_federated:
        text = _("Your account has no password here. Sign in through your organisation.")
        return common.message(request, _("Choose a new password"), text)
    if not user.has_usable_password():
        if request.method == "POST":
            return redirect(links.to_choose_password(user))
        return render(request, "accounts/password.html")
    form = PasswordChangeForm(user, request.POST if request.method == "POST" else None)
    if form.is_bound and not throttle.PASSWORDS_AN_ACCOUNT.allows(throttle.guesser(request, user.email)):
        return common.message(request, _("Not allowed"), TOO_MANY, 429)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return throttle.remember_browser(redirect("account"), user)
    return render(request, "accounts/password.html", {"form": form})


def delete(request: Request) -> HttpResponse:
    user = request.user
    if request.method != "POST" or user.is_last_operator or user.could_return_unlimited:
        return render(request, "accounts/delete.html")
    user.delete()
    auth.logout(request)
    return common.message(request, _("Your account is deleted"), _("So are its profiles, alerts and tokens."))


@requires(Role.OPERATOR)
def people(request: Request) -> HttpResponse:
    users = User.objects.filter(verified=True, email__contains=request.GET.get("q", "").strip().lower())
    page = Paginator(
        users.order_by("is_active", "email").select_related("identity").prefetch_related("teams"), 50
    ).get_page(request.GET.get("page"))
    bounces = dict(Delivery.bounces().filter(alert__user__in=list(page)).values_list("alert__user", "error"))
    for user in page:
        user.bounce = bounces.get(user.pk)  # type: ignore[attr-defined]
        user.form = RoleForm(initial={"role": user.role})  # type: ignore[attr-defined]
    return render(request, "accounts/people.html", {"page": page, "roles": Role.choices})


@requires(Role.OPERATOR)
@require_POST
def person(request: Request, id: int) -> HttpResponse:
    """Operators cannot change their own account here, so there is always one left."""
    user = get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=id, verified=True)
    action = request.POST.get("action")
    if action == "delete":
        if user.is_active:  # the button is offered only for those who are not
            messages.error(request, _("Somebody has approved this account meanwhile. Suspend it first."))
        else:
            user.delete()
        return redirect("people")
    if action == "unconfine":
        User.objects.filter(pk=id).update(confined=False)
    if action == "suspend":  # whatever else has changed
        user.set_active(False)
    form = RoleForm(request.POST, initial={"role": user.role})
    if not form.is_valid():
        messages.error(request, f"{user.email}: {form.errors['role'][0]}")
        return redirect("people")
    User.objects.filter(pk=id, role=user.role).update(role=form.cleaned_data["role"] or user.role)
    if action == "approve" and not user.is_active:
        text = _("You can now sign in, and say what you want to hear of.")
        notices.tell(user, _("Your account is approved"), text, _("Sign in"), reverse("sign-in"))
        user.set_active(True)
    messages.success(request, _("Saved."))
    return redirect("people")
