"""Host settings of capture and processing. Only the local file can set them."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from appliance.config.section import Section
from appliance.config.service import Listen
from appliance.config.values import FOREVER, Period

RetentionPeriod = Annotated[Period, Field(ge=timedelta(hours=1))]


class Device(Section):
    """A capture board."""

    audio: str
    """Its ALSA device, such as hw:1,0."""
    video: str | None = None
    """Its V4L2 device, such as /dev/video0. None for radio."""
    audio_driver: str = "alsa"
    """FFmpeg's input device for the sound."""
    video_driver: str = "v4l2"
    """FFmpeg's input device for the picture."""
    audio_options: dict[str, str] = {}
    """Options of that input device, such as sample_rate and channels."""
    video_options: dict[str, str] = {}
    """Options of that input device, such as standard, channel and video_size."""
    aspect: Literal["4:3", "16:9"] | None = None
    """The shape of the picture, 4:3 or 16:9. By default 4:3 for PAL and NTSC, and square pixels otherwise."""


class Retention(Section):
    recordings: RetentionPeriod = timedelta(days=7)
    """How long whole recordings are kept."""
    clips: RetentionPeriod = timedelta(days=30)
    """How long the parts of them that hold stories are kept, with cut clips and the copies of watched files."""
    imports: RetentionPeriod = FOREVER
    """How long the copies of imported recordings are kept."""
    text: RetentionPeriod = FOREVER
    """How long transcripts and stories are kept."""
    free_gb: float = Field(default=5, ge=0)
    """With less free disk than this, the oldest processed recordings are deleted early."""


class Metrics(Section):
    listen: Listen = "127.0.0.1:9464"
    """Address and port of /metrics."""
