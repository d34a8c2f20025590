"""The account of someone whom the OpenID provider vouches for. Their role and teams follow their groups."""

import logging

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from appliance.service.accounts.forms import is_address
from appliance.service.accounts.models import Identity, Role, Team, User
from appliance.service.accounts.openid import Claims, Refused, provider

log = logging.getLogger(__name__)


def admit(claims: Claims) -> User:
    known = User.objects.filter(identity__issuer=provider().issuer, identity__subject=claims.subject).first()
    role = _role(claims.groups)
    if not role:
        log.warning("%r is in no group that access.openid names, but in %r", claims.email, sorted(claims.groups))
        if known and known.is_active:
            _lapse(known)
        raise Refused(_("You are in no group that may use this site. Ask an operator."))
    with transaction.atomic():
        user = known or _enrol(claims)
        if user.suspended:
            raise Refused(_("An operator has suspended this account."))
        if claims.is_verified and is_address(claims.email) and not User.objects.filter(email=claims.email).exists():
            user.email = claims.email
        user.role, user.verified, user.is_active = role, True, True
        if user.has_usable_password():
            user.set_unusable_password()
        user.save()
        _place_in_teams(user, claims.groups)
    return user


def _role(groups: frozenset[str]) -> str | None:
    """The highest. A group that only has a team makes subscribers."""
    roles = [role for group, role in provider().roles.items() if group in groups]
    least = Role.SUBSCRIBER if groups & provider().teams.keys() else None
    return max(roles, key=Role.values.index, default=least)


@transaction.atomic
def _lapse(user: User) -> None:
    """Their sessions, tokens and alerts stop, as in a suspension. But a group lets them in again."""
    user.set_active(False)
    User.objects.filter(pk=user.pk).update(suspended=False)


def _enrol(claims: Claims) -> User:
    """A local account is theirs only if the provider has verified its address, and it is no other subject's."""
    if not is_address(claims.email):
        raise Refused(_("Your organisation's sign-in service gave no email address for you. Ask an operator."))
    User.objects.filter(email=claims.email, verified=False).delete()  # a sign-up that was never confirmed
    user = User.objects.filter(email=claims.email).first()
    if user and (user.is_federated or not claims.is_verified):
        raise Refused(
            _(
                "Another account here has your address, and your organisation has not vouched that it is yours. "
                "Sign in with its password, or ask an operator."
            )
        )
    if user and user.is_suspended:
        raise Refused(_("An operator has suspended this account."))
    user = user or User.objects.add(claims.email, language=translation.get_language())
    Identity.objects.update_or_create(user=user, defaults={"issuer": provider().issuer, "subject": claims.subject})
    return user


def _place_in_teams(user: User, groups: frozenset[str]) -> None:
    """Teams that the settings do not name are left to operators."""
    names = provider().teams
    # A team that is missing is made with no channel. Without one, its members would see them all.
    theirs = {
        Team.named(names[group]) or Team.objects.create(name=names[group], limited=True)
        for group in groups & names.keys()
    }
    user.teams.add(*theirs)
    for team in user.teams.all():
        if team not in theirs and team in map(Team.named, names.values()):
            team.dismiss(user)
