"""Opening the archive, for a command that a person types."""

import sys
from pathlib import Path

from appliance import config
from appliance.ops import upgrade


def open_site(file: Path | None) -> config.Settings:
    """A forgotten --config would otherwise fill a second archive unnoticed."""
    settings = config.load(file)
    if not file and sys.stderr.isatty():
        print(f"There is no --config, so this is the archive in {settings.data}", file=sys.stderr)
    upgrade.start(settings)
    return settings
