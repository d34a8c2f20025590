"""Reading the settings file."""

from pathlib import Path

import yaml

from appliance.config.settings import Settings


def load(path: Path | None) -> Settings:
    return Settings.model_validate(yaml.safe_load(path.read_bytes()) or {}) if path else Settings()
