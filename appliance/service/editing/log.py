"""The log of corrections, and undoing them."""

from collections.abc import Iterable

from django.db import models, transaction
from django.utils.translation import gettext as _

from appliance.service.accounts.models import User
from appliance.service.archive.models import Correction
from appliance.service.editing import voices
from appliance.service.editing.corrections import Kind, StoryEditor, resting_on


def latest(corrections: models.QuerySet[Correction]) -> models.QuerySet[Correction]:
    return corrections.select_related("editor", "undone_by", "channel").order_by("-id")


@transaction.atomic
def undo(user: User, corrections: Iterable[Correction]) -> list[str]:
    """Returns what the editor should know. Undoing twice does no more than once."""
    remarks: list[str] = []
    for correction in sorted(corrections, key=lambda one: -one.pk):
        correction.channel.lock()
        correction.refresh_from_db()
        if correction.undone:
            continue
        remarks.append(_("The correction is undone."))
        if later := resting_on(correction):
            remarks.append(
                _("Later changes that rest on it, and are undone with it: %(count)d.") % {"count": len(later)}
            )
        elif _is_overruled(correction):
            remarks.append(_("A later correction of the same thing still holds."))
        if correction.kind == Kind.VOICE:
            voices.undo(user, correction)
        else:
            StoryEditor(user, correction.channel).undo(correction)
    return list(dict.fromkeys(remarks)) or [_("That correction was undone already.")]


def _is_overruled(correction: Correction) -> bool:
    later = Correction.in_force(correction.channel, correction.middle, correction.middle + 1)
    return any(
        one.change.keys() & correction.change.keys() for one in later.filter(kind=correction.kind, pk__gt=correction.pk)
    )
