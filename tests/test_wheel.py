"""What users install runs the main job away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests import material

ROOT = Path(__file__).parent.parent


def test_a_wheel_holds_all_that_the_main_job_and_the_site_need(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "*.so", "__pycache__"))
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source]
    subprocess.run(install, check=True, env=os.environ | {"CFLAGS": "-g0", "CXXFLAGS": "-g0"})
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"appliance", "bin", "newswatch"}
    wanted = {path.relative_to(source) for path in (source / "appliance").rglob("*") if path.is_file()}
    assert not {path for path in wanted if not (site / path).exists()}
    shutil.rmtree(source)

    # -S leaves out the .pth file that points at the checkout.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    material.save(tmp_path / "a.wav", material.speech("pt_male").samples)
    command = [sys.executable, "-S", site / "bin/newswatch", "process", "a.wav", "--out", ".", "--format", "all"]
    subprocess.run(command, check=True, cwd=tmp_path, env=environment)
    assert "incêndio" in json.loads((tmp_path / "a.json").read_text("utf-8"))["stories"][0]["title"]
    assert (site / "appliance/examples/bulletin.mp4").exists()
