"""The live loop in this process, with the real models."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

from appliance.capture.tape import now
from appliance.daemon.heartbeat import Heartbeats
from appliance.daemon.shares import Share
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.live.loop import Loop
from appliance.service.publishing import storage
from appliance.service.setup import host
from tests.capture.rack import until
from tests.driver.workers import Remembering


def run_loop(condition, fails=None, shares=("1/1",)):
    """A loop for each share, until the condition holds. Gives their last reports in the data folder."""
    watched, loops = SimpleNamespace(refresh=host, settings=host()), []
    with ExitStack() as stack:
        for share in shares:
            workers = Remembering()
            workers.fails = fails or workers.fails
            loops.append(stack.enter_context(closing(Loop(watched, workers, Heartbeats(), Share.parse(share)))))

        def go_round():
            loops[0].look_in_folders()
            for loop in loops:
                loop.survey()
                loop.turn()
                loop.report()
            return condition()

        until(go_round)


def words(start=0, channel="tv"):
    return [(w.text, w.start) for w in transcripts.read(storage.channel(channel), start, 2 * now()).words]


def stories(channel="tv"):
    rows = Story.objects.filter(channel__name=channel).order_by("start")
    return list(rows.values_list("kind", "title", "start", "end"))
