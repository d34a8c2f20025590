"""What was seen in some length of a programme, with each picture cut down to the crops that are worth reading."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from appliance.media.sampler import Picture
from appliance.media.subtitles.display import Display
from appliance.media.viewer import Seen
from appliance.screen import watcher
from appliance.screen.watcher import Look
from appliance.timeline import Shot


class Footage(Struct, frozen=True):
    shots: tuple[Shot, ...] = ()
    looks: tuple[Look, ...] = ()
    displays: tuple[Display, ...] = ()

    def __add__(self, later: "Footage") -> "Footage":
        return Footage(self.shots + later.shots, self.looks + later.looks, self.displays + later.displays)

    @property
    def has_pixels(self) -> bool:
        """Whether there is anything for the networks to read."""
        has_images = any(display.image is not None for display in self.displays)
        return has_images or any(look.crops or look.strips for look in self.looks)


def step(state: watcher.State, seen: Iterable[Seen], origin: int = 0) -> tuple[watcher.State, Footage]:
    """`origin` is added to every time."""
    shots, looks, displays = [], [], []
    for one in seen:
        if isinstance(one, Picture):
            state, more = watcher.step(state, origin + one.time, one.luma)
            looks += more
        elif isinstance(one, Shot):
            shots.append(replace(one, start=origin + one.start))
        else:
            displays.append(replace(one, start=origin + one.start, end=one.end and origin + one.end))
    return state, Footage(tuple(shots), tuple(looks), tuple(displays))


def finish(state: watcher.State, end: int) -> Footage:
    return Footage(looks=tuple(watcher.finish(state, end)))
