"""Causes that are stored in English, by processes that have no reader, and translated when they are shown."""

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appliance.capture import causes
from appliance.service.accounts.models import Recipient, User

USUAL = {text for name, text in vars(causes).items() if name.isupper() and isinstance(text, str)}
CAUSES = (
    _("the source sends nothing"),
    _("the source ended"),
    _("the recorder was not running"),
    _("packets were lost"),
    _("the recorder was held up"),
    _("the channel was paused"),
    _("the source sends no sound"),
    _("segments were missing from the playlist"),
    _("the source paused"),
    _("the source fell behind the clock"),
    _("the clock was set forward"),
    _("the service is scrambled"),
    _("the service is no longer in the stream"),
    _("the server broke off"),
    _("the clock was stepped, or the source fell behind"),  # in older tapes
    _("the source does not send audio or video that can be read"),
    _("Connection refused"),
    _("No space left on device"),
    _("a segment cannot be read"),
    _("some of the file's sound could not be heard"),
    _("the sound could not be cut at its pauses"),
    _("a piece crashes its worker"),
    _("speakers and stories could not be found"),
    _("the screen could not be read"),
    _("alerts could not be raised"),
    _("the words could not be stored"),
)


def of_gap(reason: str, reader: Recipient) -> str:
    """Any but the usual causes may name the source, which is for operators."""
    is_operator = isinstance(reader, User) and reader.is_operator
    return gettext(reason) if is_operator or reason in USUAL else gettext("the source was lost")
