from tests.driver.workers import batcher, no_screen_model, programme  # noqa: F401
