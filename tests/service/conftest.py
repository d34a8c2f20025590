import pytest

import examples
from tests.service.site import database, site  # noqa: F401


@pytest.fixture(autouse=True)
def _empty_site(site):  # noqa: F811
    pass


@pytest.fixture(scope="session")
def processed():
    """The example bulletin through the real pipeline, once."""
    from appliance.job import Job
    from appliance.service.live import ingesting

    return ingesting.processed(examples.BULLETIN, Job(jingles=examples.JINGLES))
