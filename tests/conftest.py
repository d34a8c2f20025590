"""`make test` runs whole files side by side, so a file's costly fixtures are built once."""

import os

import pytest
from hypothesis import HealthCheck, settings

# These take minutes, mostly waiting on streams in real time. They start first, each on a worker of its own.
LONGEST = (
    "tests/service/live/test_two_boxes.py",
    "tests/ops/test_faults.py",
    "tests/ops/test_running.py",
    "tests/service/live/test_consumer.py",
    "tests/service/test_browser.py",
    "tests/test_wheel.py",
)
NICENESS = 5  # of the other files, which use the processor time that the longest leave

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _is_long(item):
    return item.nodeid.startswith(LONGEST)


def pytest_collection_modifyitems(items):
    items.sort(key=_is_long, reverse=True)  # stable, so each file keeps its order


def pytest_runtest_setup(item):
    if hasattr(item.config, "workerinput") and not _is_long(item):
        os.nice(max(NICENESS - os.nice(0), 0))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Some tests log file names that are not UTF-8, which xdist cannot send from its workers."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report
