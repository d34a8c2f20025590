"""The live loop in this process, with the real models."""

from contextlib import closing
from types import SimpleNamespace

from appliance.capture.tape import now
from appliance.daemon.heartbeat import Heartbeats
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.live.loop import Loop
from appliance.service.publishing import storage
from appliance.service.setup import host
from tests.capture.rack import until
from tests.driver.workers import Remembering


def run_loop(condition, fails=None):
    """Until the condition holds. Gives the loop's last report in the data folder."""
    workers = Remembering()
    workers.fails = fails or workers.fails
    with closing(Loop(SimpleNamespace(refresh=host, settings=host()), workers, Heartbeats())) as loop:

        def go_round():
            loop.survey()
            loop.look_in_folders()
            loop.turn()
            loop.report()
            return condition()

        until(go_round)


def words(start=0, channel="tv"):
    return [(w.text, w.start) for w in transcripts.read(storage.channel(channel), start, 2 * now()).words]


def stories(channel="tv"):
    rows = Story.objects.filter(channel__name=channel).order_by("start")
    return list(rows.values_list("kind", "title", "start", "end"))
