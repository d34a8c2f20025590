"""The site's vocabularies, thesauri and weights, which reach a worker through the broker, named by their hash."""

import hashlib
import re
import time
from pathlib import Path

from appliance.errors import Unavailable
from appliance.files import replacing
from appliance.queue.broker import Broker
from appliance.queue.identity import site_name

SHARED_S = 3600
CACHED_S = 24 * 3600
NAME = re.compile(r"[0-9a-f]{64}(\.\w{1,10})?")


def share(broker: Broker, path: Path) -> Path | None:
    """The name under which workers can now fetch the file."""
    if not path.exists():
        return None
    name = site_name(path)
    if not broker.redis.expire(_key(name), SHARED_S):
        broker.redis.set(_key(name), path.read_bytes(), ex=SHARED_S)
    return Path(name)


def fetch(broker: Broker, cache: Path, shared: Path) -> Path:
    name = str(shared)
    if not NAME.fullmatch(name):
        raise Unavailable("a task names its site data by something that is not a hash")
    if not (cache / name).exists():
        data = broker.redis.get(_key(name))
        if data is None or not name.startswith(hashlib.sha256(data).hexdigest()):
            broker.redis.delete(_key(name))
            raise Unavailable(f"the broker does not have the site data {name}")
        cache.mkdir(parents=True, exist_ok=True)
        for old in cache.iterdir():  # what is still wanted is fetched again
            if time.time() - old.stat().st_mtime > CACHED_S:
                old.unlink(missing_ok=True)
        with replacing(cache / name) as draft:
            draft.write_bytes(data)
    return cache / name


def _key(name: str) -> str:
    return f"newswatch:site:{name}"
