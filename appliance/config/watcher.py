"""The settings file of a running appliance. While it is invalid the last good one holds, across restarts too."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from appliance.config.loader import load, parse, text_of
from appliance.config.settings import Settings
from appliance.errors import NewswatchError
from appliance.files import replacing

log = logging.getLogger(__name__)

LAST_GOOD = "settings.last-good.yaml"


class SettingsWatcher:
    def __init__(self, path: Path | None) -> None:
        self.problem = ""  # why the file is not in force
        self._path = path
        self._text: str | None = None
        if path is None:
            self.settings = load(None)
            return
        try:
            self._take(path)
        except NewswatchError as error:
            if not (kept := _last_good(path, self._text)):
                raise
            self.settings = parse(text_of(kept), path)
            self._refuse(error)

    def refresh(self) -> Settings:
        if self._path:
            try:
                self._take(self._path)
            except NewswatchError as error:
                self._refuse(error)
        return self.settings

    def _take(self, path: Path) -> None:
        text = text_of(path)
        if text == self._text and not self.problem:
            return
        self._text = text
        settings, running = parse(text, path), getattr(self, "settings", None)
        if running and running.data != settings.data:
            raise NewswatchError(f"{path}: data is no longer {running.data}, which takes a restart")
        self.settings, self.problem = settings, ""
        with suppress(OSError):
            settings.data.mkdir(mode=0o750, parents=True, exist_ok=True)
            with replacing(settings.data / LAST_GOOD) as draft:
                draft.touch(0o600)
                draft.write_text(text, "utf-8")

    def _refuse(self, error: NewswatchError) -> None:
        if str(error) != self.problem:
            log.error("the last good settings stay in force:\n%s", error)
        self.problem = str(error)


def _last_good(path: Path, text: str | None) -> Path | None:
    """The copy is in the data folder, which one good line of the file is enough to name."""
    with suppress(NewswatchError):
        if text is not None:
            kept = parse("".join(re.findall(r"(?m)^data:.*", text)[:1]), path).data / LAST_GOOD
            return kept if kept.exists() else None
    return None
