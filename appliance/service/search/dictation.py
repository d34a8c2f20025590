"""A spoken query, heard by the appliance's own recogniser."""

import tempfile
import threading
from pathlib import Path

from django.utils.translation import gettext as _

from appliance.errors import NewswatchError
from appliance.service.accounts import throttle
from appliance.service.accounts.models import User
from appliance.service.archive import transcripts
from appliance.service.search.syntax import BadQuery

MAX_BYTES = 2 << 20
LONGEST_MS = 30_000

_one_at_a_time = threading.Lock()


def hear(user: User, recording: bytes, language: str) -> str:
    from appliance import batch
    from appliance.job import Job
    from appliance.media.decoding import Recording

    too_long = BadQuery(_("That is too long: speak for at most 30 seconds."))
    if len(recording) > MAX_BYTES:
        raise too_long
    if not throttle.SPOKEN_QUERIES.allows(user.pk):
        raise BadQuery(_("Too many attempts. Wait a few minutes and try again."))
    with _one_at_a_time, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "query")
        path.write_bytes(recording)
        try:
            with Recording(path) as sound:
                if any(part.start > LONGEST_MS for part in sound.read()):
                    raise too_long
        except NewswatchError as error:
            raise BadQuery(_("That is not a recording that can be read.")) from error
        heard = batch.transcribe(path, Job(languages=(language,)), threads=1)
    return transcripts.text(heard).rstrip(".?!。")
