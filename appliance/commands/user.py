"""`newswatch user`: accounts, from the host's own shell."""

import argparse

from appliance.commands.site import open_site
from appliance.errors import NewswatchError

ROLES = ("subscriber", "editor", "operator")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("add", "link", "list", "remove"),
        help="add an account, or approve and change one; print a link that sets its password; list all; remove one",
    )
    parser.add_argument("email", nargs="?", metavar="EMAIL")
    parser.add_argument("--role", choices=ROLES, help="a new account is a subscriber unless this says otherwise")
    parser.add_argument("--language", choices=("pt", "en"), help="of its mail and pages")
    parser.add_argument("--token", action="store_true", help="print only a new API token")


def run(args: argparse.Namespace) -> None:
    settings = open_site(args.config)
    from django.core.exceptions import ValidationError
    from django.core.validators import validate_email

    from appliance.service.accounts import links
    from appliance.service.accounts.models import Token, User

    if args.action == "list":
        for one in User.objects.order_by("email"):
            state = "active" if one.is_active else "waiting" if one.verified else "unverified"
            print(one.email, one.role, state, sep="\t")
        return
    email = (args.email or "").strip().lower()
    try:
        validate_email(email if len(email) < 255 else "")
    except ValidationError:
        raise NewswatchError(f"{args.action} needs an email address, and {email!r} is not one") from None
    user = User.objects.filter(email=email).first()
    if args.action == "add":
        user = user or User.objects.add(email)
        user.role, user.language = args.role or user.role, args.language or user.language
        user.verified = True
        user.save()
        user.set_active(True)
    if not user:
        raise NewswatchError(f"{email} has no account")
    if args.action == "remove":
        user.delete()
    elif args.token:
        print(Token.issue(user))
    else:
        print(f"{email} ({user.role}) can choose a password here within a day, while the site is running:")
        print(settings.web.address + links.to_choose_password(user))
