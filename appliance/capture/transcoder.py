"""Sound that a segment cannot hold as it is, such as Blu-ray's PCM, as AAC."""

from collections.abc import Iterable, Iterator

from av import AudioStream

from appliance.capture.segmenter import is_kept
from appliance.capture.timestamps import Stamped
from appliance.media.clock import JITTER_MS
from appliance.media.program import tick_ms
from appliance.media.remuxer import Encoder


def transcoded(packets: Iterable[Stamped]) -> Iterator[Stamped]:
    """Only the track that is heard is encoded. All else passes."""
    source, encoder, end = None, None, 0.0
    for stamped in packets:
        placed = stamped.placed
        if placed.track is not source:
            source = track = placed.track
            if encoder := None if is_kept(source) else Encoder(source.stream):
                assert isinstance(encoder.stream, AudioStream)
                track = source._replace(stream=encoder.stream)
        if not encoder:
            yield stamped
        elif not placed.is_sound:
            yield stamped._replace(placed=placed._replace(track=track))
        else:
            end = stamped.start if stamped.start - end > JITTER_MS else end  # after a gap
            for packet in encoder.encode(placed.packet):
                start, end = end, end + (packet.duration or 0) * tick_ms(encoder.stream)
                yield Stamped(placed._replace(packet=packet, track=track), start, end, stamped.cause)
