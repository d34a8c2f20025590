import os

import pytest

from appliance import processor


@pytest.mark.parametrize(
    ("quota", "cores"),
    [(None, 8), ("max 100000\n", 8), ("250000 100000\n", 3), ("5000 100000\n", 1), ("6400000 100000\n", 8)],
)
def test_a_container_with_a_quota_uses_no_more_cores_than_it_may_fill(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(processor, "QUOTA", tmp_path / "cpu.max")
    if quota:
        processor.QUOTA.write_text(quota)
    assert processor.cores() == cores
