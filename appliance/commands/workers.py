"""Where a command's heavy steps run."""

from appliance import queue
from appliance.config import Settings
from appliance.driver.batcher import Batcher
from appliance.driver.threads import local_batcher
from appliance.errors import NewswatchError
from appliance.service.channels import reports

BESIDE_LIVE_NICENESS = 10  # below that of the live channels' cores


def open_batcher(settings: Settings, threads: int | None) -> Batcher:
    """For the broker's workers if there is one, and else for this machine."""
    if not settings.broker:
        is_beside_live = reports.read(settings.data, reports.Live).fresh
        return local_batcher(threads or settings.threads, BESIDE_LIVE_NICENESS if is_beside_live else 0)
    workers = queue.connect(settings.broker, settings.threads)
    if not workers.slots():
        workers.close()
        raise NewswatchError("; ".join(workers.problems))
    return Batcher(workers, spare=1)
