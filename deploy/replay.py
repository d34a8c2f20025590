"""Carries out the Dockerfile's own steps with no container engine, and runs the result. As root:

    debootstrap --variant=minbase bookworm BASE
    python3 deploy/replay.py BASE FOLDER [--models DIR] [--share PATH]... [--env NAME=VALUE]...

Each stage is a copy of BASE under FOLDER, entered with chroot in a mount namespace of its own. The last is then run
as the Compose files run it: as its own user, read-only, with volumes at /data and /models.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass
class Stage:
    root: Path
    mounts: list[str]
    environment: dict[str, str]
    user: str = "root"
    folder: str = "/"
    declared: dict[str, str] = field(default_factory=dict)

    def command(self, *words: str) -> list[str]:
        home = next(
            line.split(":")[5] for line in (self.root / "etc/passwd").open() if line.startswith(f"{self.user}:")
        )
        variables = [f"{name}={value}" for name, value in {"HOME": home, **self.environment}.items()]
        inside = ["chroot", f"--userspec={self.user}", ".", "env", "-i", "-C", self.folder, *variables, *words]
        script = " && ".join(["mount -t proc proc proc", "mount --rbind /dev dev", *self.mounts, 'exec "$@"'])
        root = shlex.quote(str(self.root))
        return ["unshare", "--mount", "sh", "-c", f"mount --bind {root} {root} && cd {root} && {script}", "sh", *inside]

    def run(self, *words: str) -> None:
        subprocess.run(self.command(*words), check=True)

    def at(self, path: str) -> Path:
        return self.root / Path(self.folder, path).relative_to("/")


def context(folder: Path) -> Path:
    """What .dockerignore lets through. It excludes everything, lets some paths in, and then leaves some names out."""
    lines = (SOURCE / ".dockerignore").read_text().splitlines()
    left_out = [f"--exclude={line[3:]}" for line in lines if line.startswith("**/")]
    wanted = [path.relative_to(SOURCE) for line in lines if line.startswith("!") for path in SOURCE.glob(line[1:])]
    packed = subprocess.run(["tar", "-c", *left_out, *wanted], cwd=SOURCE, check=True, capture_output=True).stdout
    folder.mkdir(parents=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=packed, check=True)
    return folder


def build(args: argparse.Namespace) -> Stage:
    source, stages = context(args.folder / "context"), {}
    for line in (SOURCE / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, rest = line.partition(" ")
        print(line, flush=True)
        if instruction == "FROM":
            name = rest.partition(" AS ")[2] or "image"
            subprocess.run(["cp", "-a", args.base, args.folder / name], check=True)
            given = dict(pair.split("=", 1) for pair in args.env)
            stage = stages[name] = Stage(args.folder / name, [], {"PATH": PATH, **given})
            for path in ("/etc/resolv.conf", "/etc/hosts", *args.share):
                subprocess.run(["cp", "-aL", "--parents", path, stage.root], check=True)
        elif instruction == "RUN":
            stage.run("sh", "-c", rest)
        elif instruction == "COPY":
            *options, origin, target = rest.split()
            origin = stages[options[0].removeprefix("--from=")].at(origin) if options else source / origin
            stage.at(target).parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cp", "-aT", origin, stage.at(target)], check=True)
        elif instruction == "WORKDIR":
            stage.folder = rest
            stage.at(".").mkdir(exist_ok=True)
        elif instruction == "ENV":
            stage.environment |= dict(pair.split("=", 1) for pair in shlex.split(rest))
        elif instruction == "USER":
            stage.user = rest
        elif instruction in ("VOLUME", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD"):
            stage.declared[instruction] = rest
        elif instruction not in ("", "#"):
            raise SystemExit(f"{instruction} is not replayed")
    return stage


def try_out(image: Stage, models: Path | None) -> None:
    if models:
        shutil.copytree(models, image.at("/models"), dirs_exist_ok=True)
        subprocess.run(["chown", "-R", f"--reference={image.at('/data')}", image.at("/models")], check=True)
    image.mounts += [f"mount --bind {name} {name}" for name in ("data", "models", "tmp")] + [
        "mount -o remount,ro,bind ."
    ]
    image.at("/etc/newswatch/newswatch.yaml").write_text("data: /data\n")  # on loopback: no bridge hides its ports
    entry, default = (json.loads(image.declared[name]) for name in ("ENTRYPOINT", "CMD"))
    image.run("sh", "-c", 'test "$(id -u)" != 0 && ! command -v cc && ! command -v g++ && ! touch /opt/x 2>/dev/null')
    bulletin = next(image.root.glob("opt/newswatch/lib/*/site-packages/appliance/examples/bulletin.mp4"))
    image.run(*entry, "process", f"/{bulletin.relative_to(image.root)}", "--out", "/data/out")
    stories = json.loads(image.at("/data/out/bulletin.json").read_text())["stories"]
    assert len(stories) >= 4, stories
    print(f"The example gives {len(stories)} stories.", flush=True)

    def is_healthy() -> bool:
        check = image.declared["HEALTHCHECK"].partition("CMD ")[2]
        return subprocess.run(image.command("sh", "-c", check), stderr=subprocess.DEVNULL).returncode == 0

    assert not is_healthy()
    with subprocess.Popen(image.command(*entry, *default)) as appliance:
        try:
            deadline = time.monotonic() + 300
            while not (is_healthy() and image.at("/data/live.json").exists()):
                assert time.monotonic() < deadline and appliance.poll() is None
                time.sleep(2)
            time.sleep(10)
            image.run(*entry, "doctor", *default[1:])
            assert b"newswatch_database_up 1" in urllib.request.urlopen("http://127.0.0.1:9464/metrics").read()
        finally:
            appliance.send_signal(signal.SIGTERM)
        assert appliance.wait(60) == 0
    print("It ran, was healthy, and stopped cleanly.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("base", type=Path, help="a Debian root, in place of debian:bookworm-slim")
    parser.add_argument("folder", type=Path, help="a new folder for the stages")
    parser.add_argument("--models", type=Path, help="prepared models to copy, to spare their download")
    parser.add_argument("--share", action="append", default=[], help="a file that apt or pip need on this network")
    parser.add_argument("--env", action="append", default=[], help="a variable that they need")
    args = parser.parse_args()
    args.folder = args.folder.absolute()
    os.umask(0o022)
    try_out(build(args), args.models)


if __name__ == "__main__":
    main()
