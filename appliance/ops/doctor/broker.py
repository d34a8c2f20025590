"""The broker, and the workers behind it."""

from collections.abc import Iterator

from appliance.config import Settings
from appliance.ops.doctor.diagnosis import Diagnosis, fault, good


def broker(host: Settings) -> Iterator[Diagnosis]:
    if not host.broker:
        yield good(f"none: this box does its own processing, on {host.threads} cores")
        return
    from redis import AuthenticationError, RedisError

    from appliance.queue.broker import Broker

    try:
        workers = Broker(host.broker).boxes(patient=True)
    except AuthenticationError:
        yield fault(f"{host.broker} refuses the password", "Write its requirepass as redis://:PASSWORD@HOST:6379/0.")
        return
    except RedisError as error:
        yield fault(f"{host.broker}: {error}", "Start Valkey or Redis, and check its bind address and the firewall.")
        return
    yield good(f"{host.broker} answers")
    for box in workers:
        if refusal := box.refusal():
            yield fault(refusal, "Install the same version on every box.")
        else:
            yield good(f"the worker {box.name} has {box.cores} cores")
    if not workers:
        yield fault("no worker is running", "Start `newswatch work` on a processing box, with the same broker.")
