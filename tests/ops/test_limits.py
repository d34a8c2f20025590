"""Whatever is past a stated limit is refused, by a message that names the limit, before it is read."""

import http.client
import os
from contextlib import closing

import pytest

from appliance import config
from appliance.capture import xmltv
from appliance.errors import NewswatchError
from appliance.speech.vocabulary import entries
from appliance.stories import thesaurus
from tests.capture.rack import until
from tests.ops.harness import PATIENCE, ROOT
from tests.service.live.boxes import Installation

LIMITS = (ROOT / "docs/operations.md").read_text().partition("## Limits")[2]


@pytest.mark.parametrize(("read", "limit"), [(config.load, "1 MB"), (entries.read, "64 MB"), (thesaurus.load, "50 MB")])
def test_a_file_of_a_terabyte(tmp_path, read, limit):
    (path := tmp_path / "huge.csv").touch()
    os.truncate(path, 1 << 40)  # sparse: it takes no room, and could not be read whole
    try:
        with pytest.raises(NewswatchError, match=f"huge.csv.*{limit}"):
            read(path)
    finally:
        path.unlink()
    assert limit in LIMITS


def test_the_other_limits_are_stated_as_they_are():
    assert f"{xmltv.MAX_BYTES >> 20} MB" in LIMITS and f"{entries.MOST_ENTRIES:,} lines" in LIMITS


def test_an_upload_is_refused_by_its_header(tmp_path):
    box = Installation(tmp_path)
    with box.start("serve"), closing(http.client.HTTPConnection(box.site, timeout=PATIENCE)) as connection:
        until(box.serves, PATIENCE)
        connection.request("PUT", "/api/v1/settings", headers={"Content-Length": str(9 << 20)})
        assert connection.getresponse().status == 413
