"""Real servers and appliances, each a process that this test run starts and ends."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import redis
import yaml

from tests.capture.rack import free_port, until

NEWSWATCH = [sys.executable, "-m", "appliance"]
BROKER_CERTIFICATE = Path(__file__).parents[3] / "deploy/broker-certificate.sh"


class Daemon:
    """A process, with all that it starts."""

    def __init__(self, *command, **options):
        self.command, self.options = list(map(str, command)), options
        self.start()

    def start(self):
        self.process = psutil.Popen(self.command, stdin=subprocess.DEVNULL, **self.options)

    def find(self, *words):
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if set(words) <= set(child.cmdline()):
                    return child
        return None

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(600)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def redis_server(address="127.0.0.1"):
    """It speaks only TLS, as in the install guide."""
    port = free_port()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        subprocess.run([BROKER_CERTIFICATE, address, folder], check=True, stderr=subprocess.DEVNULL)
        options = ["--bind", address, "--save", "", "--requirepass", "s3cret", "--port", 0, "--tls-port", port]
        options += ["--tls-cert-file", "broker.crt", "--tls-key-file", "broker.key", "--tls-auth-clients", "no"]
        server = stack.enter_context(Daemon("redis-server", *options, cwd=folder, stdout=subprocess.DEVNULL))
        server.url = f"rediss://:s3cret@{address}:{port}/0?ssl_ca_certs={folder}/broker.crt"

        def answers():
            with suppress(redis.RedisError), redis.Redis.from_url(server.url) as client:
                return client.ping()

        until(answers)
        yield server


@contextmanager
def postgresql():
    """Its URL. It listens on loopback only."""
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    folder, port = Path(tempfile.mkdtemp()), free_port()
    owner = {"user": "postgres", "cwd": folder} if os.geteuid() == 0 else {}
    if owner:
        shutil.chown(folder, "postgres")

    def run(tool, *arguments):
        subprocess.run([tools / tool, "-D", folder / "db", *arguments], check=True, stdout=subprocess.DEVNULL, **owner)

    run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
    run("pg_ctl", "-w", "-l", folder / "log", "-o", f"-p {port} -k {folder} -h 127.0.0.1 -F", "start")
    try:
        yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
    finally:
        run("pg_ctl", "-m", "immediate", "stop")
        shutil.rmtree(folder)


@contextmanager
def other_box():
    """A network namespace at the end of a cable: the prefix that runs a command there, and our address."""
    name = f"nw{uuid.uuid4().hex[:8]}"
    network = f"198.18.{int(name[2:4], 16)}"  # set aside for tests

    def ip(line):
        subprocess.run(["ip", *line.split()], check=True)

    with ExitStack() as stack:
        ip(f"netns add {name}")
        stack.callback(ip, f"netns delete {name}")
        ip(f"link add {name} type veth peer name eth0 netns {name}")
        stack.callback(ip, f"link delete {name}")
        for line in (f"address add {network}.1/30 dev {name}", f"link set {name} up"):
            ip(line)
        for line in (f"address add {network}.2/30 dev eth0", "link set eth0 up", "link set lo up"):
            ip(f"-n {name} {line}")
        yield ["ip", "netns", "exec", name], f"{network}.1"


class Installation:
    """A settings file and its data folder."""

    def __init__(self, folder, **values):
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.file, self.site = folder / "data", folder / "site.yaml", f"127.0.0.1:{free_port()}"
        listen = {"web": {"listen": self.site}, "metrics": {"listen": f"127.0.0.1:{free_port()}"}}
        self.values = {"data": str(self.data), "retention": {"free_gb": 0}, **listen}
        self.change(**values)

    def change(self, **values):
        self.values |= values
        self.file.write_text(yaml.safe_dump(self.values))

    def start(self, command, *arguments, prefix=(), **options):
        return Daemon(*prefix, *NEWSWATCH, command, *arguments, "--config", self.file, **options)

    def run(self, *arguments):
        command = [*NEWSWATCH, *map(str, arguments), "--config", self.file]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def subscriber(self, address):
        return self.run("user", "add", address, "--role", "subscriber", "--token").strip()

    def api(self, token, path, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"http://{self.site}/api/v1/{path}", body and json.dumps(body).encode(), headers
        )
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    def serves(self):
        with suppress(OSError), urllib.request.urlopen(f"http://{self.site}/healthz"):
            return True


def query(box, statement):
    """The rows that a statement gives, from whichever database the installation has."""
    url = box.values.get("database")
    with closing(psycopg.connect(url) if url else sqlite3.connect(box.data / "newswatch.sqlite", 60)) as database:
        return database.execute(statement).fetchall()
