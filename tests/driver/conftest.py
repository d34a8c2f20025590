from tests.driver.workers import batcher, programme  # noqa: F401
