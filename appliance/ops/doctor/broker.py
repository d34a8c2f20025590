"""The broker, and the workers behind it."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from appliance.config import Settings
from appliance.ops.doctor.diagnosis import Diagnosis, doubt, fault, good

ABOUT_THE_SERVER = "Start Valkey or Redis. Check its bind address, the firewall, and that rediss:// is used for TLS."
ABOUT_TLS = "End the address with ?ssl_ca_certs=FILE, naming a copy of the certificate that was made for that address."


def broker(host: Settings) -> Iterator[Diagnosis]:
    if not host.broker:
        yield good(f"none: this box does its own processing, on {host.threads} cores")
        return
    from redis import AuthenticationError, RedisError

    from appliance.queue.broker import Broker

    try:
        workers = Broker(host.broker).boxes(patient=True)
    except AuthenticationError:
        yield fault(f"{host.broker} refuses the password", "Write its requirepass as rediss://:PASSWORD@HOST:6379/0.")
        return
    except RedisError as error:
        yield fault(f"{host.broker}: {error}", ABOUT_TLS if "SSL" in str(error) else ABOUT_THE_SERVER)
        return
    yield good(f"{host.broker} answers")
    address = urlsplit(host.broker)
    if address.scheme == "redis" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield doubt("sound and the password cross the network unencrypted", "Set up TLS, as docs/install.md says.")
    for box in workers:
        if refusal := box.refusal():
            yield fault(refusal, "Install the same version on every box.")
        else:
            yield good(f"the worker {box.name} has {box.cores} cores")
    if not workers:
        yield fault("no worker is running", "Start `newswatch work` on a processing box, with the same broker.")
