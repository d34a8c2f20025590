"""The settings file as a whole."""

from pathlib import Path

import platformdirs
from pydantic import Field

from appliance.config.service import ServiceSettings


class Settings(ServiceSettings):
    data: Path = Field(default_factory=lambda: platformdirs.user_data_path("newswatch"))
    """The folder for the database, the media and unsent mail."""
