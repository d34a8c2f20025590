"""Days of a source whose crystal is out, as bare lengths and arrival times."""

import pytest

from appliance.capture.timestamps import Timestamper
from appliance.media.demuxer import TimedPacket
from appliance.media.transport import Arrival
from tests.capture.rack import NOON

LENGTH_MS = 1000


@pytest.mark.parametrize("parts_in_a_million", [-150, -30, 30, 150])
def test_drift_is_slewed_away_with_no_gap(parts_in_a_million):
    def packets():
        for position in range(0, 86_400_000, LENGTH_MS):
            at = (position + LENGTH_MS) * (1 + parts_in_a_million / 1e6)
            yield TimedPacket(position, None, True, None, None, LENGTH_MS, arrival=Arrival(0, NOON + at, at))

    end = NOON
    for stamped in Timestamper(0).stamp(packets()):
        assert abs(stamped.start - end) < 5
        assert abs(stamped.end - stamped.placed.arrival.wall) < 1100
        end = stamped.end
