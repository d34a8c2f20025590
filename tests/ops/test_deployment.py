"""What is shipped for installing and watching, checked by the programs that will read it."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
import redis
import yaml

from appliance import config
from appliance.ops.metrics.catalogue import METRICS, PREFIX
from appliance.queue.broker import Broker
from tests.capture.rack import PATIENCE_S, free_port, running, serving, until
from tests.ops.harness import ROOT
from tests.service.servers import smtp

DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/rules.yaml").read_text())["groups"][0]["rules"]
SITE = {"NEWSWATCH_SITE": "news.example.org", "DATABASE_PASSWORD": "one", "BROKER_PASSWORD": "two"}
SITE |= {"BROKER_ADDRESS": "127.0.0.1"}


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def compose(box, **changes):
    environment = {"PATH": os.environ["PATH"], **SITE, **changes}
    return run("docker-compose", "config", cwd=DEPLOY / box, env=environment)


def test_the_units_verify_without_a_remark(tmp_path):
    for unit in shutil.copytree(ROOT / "systemd", tmp_path / "units").glob("*.service"):
        unit.write_text(unit.read_text().replace("/opt/newswatch/bin", str(Path(sys.executable).parent)))
    done = run("systemd-analyze", "verify", *tmp_path.glob("units/*.service"), *tmp_path.glob("units/*.target"))
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("part", ["capture", "serve", "work"])
def test_a_unit_is_sandboxed_watched_and_never_given_up(part):
    unit = ROOT / f"systemd/newswatch-{part}.service"
    report = run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 3
    lines = set(unit.read_text().splitlines())
    assert {"Type=notify", "WatchdogSec=60", "Restart=always", "StartLimitIntervalSec=0"} <= lines
    assert ("DeviceAllow=char-video4linux rw" in lines) == ("PrivateDevices=yes" not in lines) == (part == "capture")


@pytest.mark.parametrize("box", ["one-box", "service-box", "processing-box"])
def test_a_compose_file_resolves_to_files_that_exist(box):
    done = compose(box)
    assert done.returncode == 0, done.stdout
    for service in yaml.safe_load(done.stdout)["services"].values():
        assert all(Path(volume.split(":")[0]).exists() for volume in service.get("volumes", ()) if volume[0] == "/")
        if service["image"] == "newswatch":
            assert (service["build"]["context"], service["read_only"]) == (str(ROOT), True)


def test_the_broker_starts_only_with_a_password_and_both_boxes_reach_it_over_tls(tmp_path):
    assert "a password for Valkey" in compose("service-box", BROKER_PASSWORD="").stdout
    assert run(DEPLOY / "broker-certificate.sh", SITE["BROKER_ADDRESS"], tmp_path).returncode == 0
    services, port = {}, free_port()
    for box in ("service-box", "processing-box"):
        here = re.sub(r"(?<=[= ])/tls/", f"{tmp_path}/", compose(box).stdout).replace("6379", str(port))
        services |= yaml.safe_load(here)["services"]
    script = services["broker"]["command"][2].replace("$$", "$").replace("valkey-server", "redis-server")
    (url,) = {services[part]["environment"]["NEWSWATCH_BROKER"] for part in ("capture", "serve", "work")}

    def answers():
        with suppress(redis.ConnectionError):
            return Broker(url).redis.ping()

    with running("sh", "-c", script, env=os.environ | services["broker"]["environment"], cwd=tmp_path):
        until(answers)
        with pytest.raises(redis.AuthenticationError):
            Broker(url.replace(":two@", "")).redis.ping()
        with pytest.raises(redis.ConnectionError):
            redis.Redis("127.0.0.1", port, password="two", retry=None).ping()


def test_the_proxy_serves_over_tls(tmp_path):
    (tmp_path / "healthz").write_text("ok")
    port, root = free_port(), tmp_path / "caddy/pki/authorities/local/root.crt"
    loopback = f"admin off\n\tdefault_bind 127.0.0.1\n\thttp_port {free_port()}"
    (tmp_path / "Caddyfile").write_text((DEPLOY / "Caddyfile").read_text().replace("admin off", loopback))

    def fetch():
        with suppress(OSError):
            trust = ssl.create_default_context(cafile=root)
            return urllib.request.urlopen(f"https://127.0.0.1:{port}/healthz", context=trust).read()

    with serving(tmp_path) as site:
        environment = {"NEWSWATCH_SITE": f"127.0.0.1:{port}", "NEWSWATCH_LISTEN": site.url}
        environment |= dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        with running(shutil.which("caddy"), "run", cwd=tmp_path, env=environment):
            assert until(fetch) == b"ok"


def test_the_shipped_settings_are_valid_with_their_examples_too(tmp_path):
    files = [ROOT / "systemd/newswatch.yaml", DEPLOY / "container.yaml", *DEPLOY.glob("*/settings/*.yaml")]
    assert len(files) == 4
    for file in files:
        (tmp_path / "all.yaml").write_text(re.sub(r"(?m)^( *)# (?= *[a-z0-9]+:)", r"\1", file.read_text()))
        assert config.load(file).data == config.load(tmp_path / "all.yaml").data
        assert config.load(file).metrics.listen == "127.0.0.1:9464"


def test_a_rule_that_fires_reaches_the_engineer_on_call(tmp_path):
    """The shipped files, with this test's ports and no waiting. Nothing answers at the metrics port."""
    manager, folder = f"127.0.0.1:{free_port()}", shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    with smtp() as (mail, inbox):
        changes = {
            "127.0.0.1:9093": manager,
            "127.0.0.1:9464": f"127.0.0.1:{free_port()}",
            "smtp.example.org:587": f"127.0.0.1:{mail['port']}\n  smtp_require_tls: false",
            r"(for|group_wait|_interval): (3m|30s|15s)": r"\1: 1s",
        }
        for file in folder.iterdir():
            for pattern, replacement in changes.items():
                file.write_text(re.sub(pattern, replacement, file.read_text()))
        managing = ["--config.file=alertmanager.yaml", "--storage.path=sent", "--cluster.listen-address="]
        scraping = ["--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb"]
        with (
            running("prometheus-alertmanager", *managing, f"--web.listen-address={manager}", cwd=folder),
            running("prometheus", *scraping, f"--web.listen-address=127.0.0.1:{free_port()}", cwd=folder),
        ):
            message = inbox.get(timeout=PATIENCE_S)
    assert message["To"] == "on-call@example.org" and "ServiceDown" in message["Subject"]


def test_the_alert_rules_pass_their_tests():
    for command in ("check config prometheus.yaml", "test rules rules.test.yaml"):
        done = run("promtool", *command.split(), cwd=DEPLOY / "prometheus")
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_a_rule_has_real_metrics_tests_and_a_runbook_entry(rule):
    name, tests = rule["alert"], (DEPLOY / "prometheus/rules.test.yaml").read_text()
    assert set(re.findall(rf"{PREFIX}(\w+)", rule["expr"])) <= set(METRICS)
    assert f"name: {name} fires" in tests and f"name: {name} stays quiet" in tests
    assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
    assert f"\n### {name}\n" in (ROOT / "docs/runbook.md").read_text()
