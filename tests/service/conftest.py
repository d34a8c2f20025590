import pytest

from tests.service.site import database, site  # noqa: F401


@pytest.fixture(autouse=True)
def _empty_site(site):  # noqa: F811
    pass
