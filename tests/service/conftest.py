import pytest

import examples
from tests.driver.workers import batcher, no_screen_model, programme  # noqa: F401
from tests.service.site import database, site  # noqa: F401


@pytest.fixture(autouse=True)
def _empty_site(site):  # noqa: F811
    pass


@pytest.fixture(scope="session")
def processed():
    """The example bulletin through the real pipeline, once."""
    from appliance import batch
    from appliance.job import Job

    return batch.process(examples.BULLETIN, Job(jingles=examples.JINGLES))
