"""The one look at a programme's picture and subtitles, for its shots and its text. Files and tapes both come here."""

from collections.abc import Sequence
from copy import copy

from av import Packet
from msgspec import Struct, field

from appliance.media import sampler, shots
from appliance.media.sampler import Picture
from appliance.media.subtitles import Subtitles
from appliance.media.subtitles.display import Display
from appliance.timeline import Shot

Seen = Shot | Picture | Display


class State(Struct, frozen=True):
    sampled: sampler.State = field(default_factory=sampler.State)
    cuts: shots.State = field(default_factory=shots.State)


class Viewer:
    """What is wanted may be changed at any time."""

    def __init__(self, languages: Sequence[str] = (), wants_shots: bool = True, wants_text: bool = True) -> None:
        self.wants_shots = wants_shots
        self.wants_text = wants_text
        self._languages = languages
        self.begin(State())

    def begin(self, state: State) -> None:
        self._sampler = sampler.Sampler(state.sampled)
        self._detector = shots.ShotDetector(state.cuts)
        self._subtitles = Subtitles(self._languages)

    @property
    def is_wanted(self) -> bool:
        return self.wants_shots or self.wants_text

    @property
    def state(self) -> State:
        """The subtitles' decoders are not in it: they catch up on a few seconds, through `subtitles`."""
        return State(copy(self._sampler.state), self._detector.state)

    @property
    def settled(self) -> int:
        """No later shot starts before this."""
        return self._sampler.state.looked or 0

    def see(self, decoded: float, shown: float, packet: Packet) -> list[Seen]:
        """A packet of the picture or of subtitles, with its times."""
        seen: list[Seen] = [*self.subtitles(decoded, shown, packet)]
        if packet.stream.type == "video":
            self._detector.weigh(round(shown), packet)
            seen += self._look(self._sampler.see(round(shown), packet))
        return seen

    def subtitles(self, decoded: float, shown: float, packet: Packet) -> list[Display]:
        return self._subtitles.see(decoded, shown, packet) if self.wants_text else []

    def finish(self) -> list[Seen]:
        return self._look(self._sampler.finish())

    def _look(self, pictures: list[Picture]) -> list[Seen]:
        cuts = [shot for picture in pictures if self.wants_shots and (shot := self._detector.see(picture))]
        return [*cuts, *(pictures if self.wants_text else ())]
