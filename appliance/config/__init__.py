"""The YAML settings, validated."""

from appliance.config.loader import load
from appliance.config.settings import Settings

__all__ = ["Settings", "load"]
