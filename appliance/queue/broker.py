"""What boxes say to each other through Valkey or Redis. Every message is MessagePack, and never a pickle.

Each box keeps a short-lived notice of itself there, and each worker has its own Celery queue. So a sender
knows who is alive, gives nobody more than it has cores for, and sends again what a dead worker held.
"""

import hashlib
import re
import socket
import time
import uuid
from pathlib import Path
from typing import Any, Literal

import redis
from celery import Celery
from kombu import serialization
from msgspec import Struct, msgpack

from appliance import pipeline
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.queue.identity import build, site_name
from appliance.timeline import Timeline

TASK = "newswatch.step"
BEAT_S = 1
NOTICE_S = 12  # a box that has been quiet for this long is dead
KEPT_S = 3600
CACHED_S = 24 * 3600
SITE_NAME = re.compile(r"[0-9a-f]{64}(\.\w{1,10})?")


class Box(Struct, frozen=True):
    id: str
    role: Literal["worker", "sender"]
    build: dict[str, str]
    slots: int = 0
    busy: tuple[str, ...] = ()  # the tasks that it holds

    @classmethod
    def here(cls, role: Literal["worker", "sender"], slots: int = 0) -> "Box":
        return cls(f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}", role, build(), slots)

    @property
    def queue(self) -> str:
        return f"newswatch.{self.id}"

    def refusal(self) -> str:
        """Why this box and ours cannot work together, if they cannot."""
        ours = build()
        differences = [
            f"{part} is {self.build.get(part, 'absent')} there and {ours.get(part, 'absent')} here"
            for part in sorted(ours | self.build)
            if ours.get(part) != self.build.get(part)
        ]
        return f"refusing the {self.role} {self.id}: {'; '.join(differences)}" if differences else ""


class Indexing(Struct, frozen=True):
    """The arguments of `pipeline.index`, with site data named by its hash."""

    state: pipeline.IndexState
    part: Timeline
    languages: tuple[str, ...]
    thesaurus: str | None
    weights: str | None
    final: bool


class Broker:
    def __init__(self, url: str) -> None:
        self.redis: Any = redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=5, retry=None)
        serialization.register("newswatch", msgpack.encode, msgpack.decode, "application/x-newswatch", "binary")
        self.celery = Celery("newswatch", broker=url, fixups=[], set_as_current=False)
        self.celery.conf.update(
            task_serializer="newswatch",
            accept_content=["newswatch"],
            task_ignore_result=True,  # replies go to a list that the sender waits on
            task_publish_retry=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss:") and "?" not in url else None,
            # Senders send again, so Celery need keep no copy of a message.
            broker_transport_options={"ack_emulation": False, "socket_timeout": 10, "socket_keepalive": True},
            worker_cancel_long_running_tasks_on_connection_loss=True,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=0,  # senders keep to the number of cores
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
        )

    def announce(self, box: Box) -> None:
        with self.redis.pipeline(transaction=False) as calls:
            calls.set(f"newswatch:box:{box.id}", msgpack.encode(box), ex=NOTICE_S).sadd("newswatch:boxes", box.id)
            calls.execute()

    def withdraw(self, box: Box) -> None:
        self.redis.delete(f"newswatch:box:{box.id}")

    def boxes(self) -> list[Box]:
        """Those that are alive. What the dead have left behind is cleared away."""
        ids = [id.decode() for id in self.redis.smembers("newswatch:boxes")]
        notices = dict(zip(ids, self.redis.mget(f"newswatch:box:{id}" for id in ids) if ids else (), strict=True))
        for id in (id for id, notice in notices.items() if not notice):
            self.redis.srem("newswatch:boxes", id)
            self.redis.delete(
                *(f"{kind}newswatch.{id}" for kind in ("", "_kombu.binding.", "_kombu.binding_permanent."))
            )
        return [msgpack.decode(notice, type=Box) for notice in notices.values() if notice]

    def send(self, box: Box, task: str, step: str, body: bytes, live: bool) -> None:
        """The sound goes beside the task: inside, Celery would wrap its megabytes in base64 and JSON."""
        self.redis.set(f"newswatch:body:{task}", body, ex=60)
        self.celery.send_task(TASK, (task, step, live), queue=box.queue)

    def collect(self, task: str) -> bytes:
        body, _ = self.redis.pipeline().get(f"newswatch:body:{task}").delete(f"newswatch:body:{task}").execute()
        if body is None:
            raise NewswatchError("the broker no longer has what the task was sent with")
        return body

    def reply(self, task: str, body: bytes) -> None:
        self.redis.pipeline().rpush(f"newswatch:reply:{task}", body).expire(f"newswatch:reply:{task}", 60).execute()

    def await_reply(self, task: str) -> bytes | None:
        found = self.redis.blpop([f"newswatch:reply:{task}"], BEAT_S)
        return found[1] if found else None

    def share(self, path: Path | str | None) -> str | None:
        if not path or not Path(path).exists():
            return None
        name = site_name(Path(path))
        if not self.redis.expire(f"newswatch:site:{name}", KEPT_S):
            self.redis.set(f"newswatch:site:{name}", Path(path).read_bytes(), ex=KEPT_S)
        return name

    def fetch(self, name: str | None, cache: Path) -> Path | None:
        if name is None:
            return None
        if not SITE_NAME.fullmatch(name):
            raise NewswatchError("a task names its site data by something that is not a hash")
        if not (cache / name).exists():
            data = self.redis.get(f"newswatch:site:{name}")
            if data is None or not name.startswith(hashlib.sha256(data).hexdigest()):
                self.redis.delete(f"newswatch:site:{name}")
                raise NewswatchError(f"the broker does not have the site data {name}")
            cache.mkdir(parents=True, exist_ok=True)
            for old in cache.iterdir():  # what is still wanted is fetched again
                if time.time() - old.stat().st_mtime > CACHED_S:
                    old.unlink(missing_ok=True)
            with replacing(cache / name) as draft:
                draft.write_bytes(data)
        return cache / name
