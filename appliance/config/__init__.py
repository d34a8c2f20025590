"""The YAML settings, validated."""

from appliance.config.reading import load
from appliance.config.settings import Settings

__all__ = ["Settings", "load"]
