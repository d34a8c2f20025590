import json

import jsonschema
import pytest
import yaml

from appliance.config import Settings
from appliance.ops import reference
from appliance.ops.metrics.catalogue import METRICS
from tests.ops.harness import ROOT

SETTINGS = """
web: {listen: "0.0.0.0:80", zone: Europe/Lisbon}
retention: {recordings: 3d}
channels:
  rtp1: {source: "udp://239.0.0.1:1234", service: 1101, language: [gl, es], guide: "https://tv.example/guide.xml"}
"""


def test_the_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text() == reference.page(), "newswatch config reference > docs/settings.md"


def test_the_schema_is_current():
    stored = json.loads((ROOT / "docs/settings.schema.json").read_text())
    assert stored == reference.schema(), "newswatch config schema > docs/settings.schema.json"


def test_every_setting_is_explained():
    schema, page = reference.schema(), reference.page()
    for section in (schema, *schema["$defs"].values()):
        for name, setting in section["properties"].items():
            if "$ref" in setting:
                assert f"{name}`\n\n| Setting |" in page
            else:
                assert setting["description"] and f"| `{name}` |" in page


def test_the_schema_agrees_with_the_reader():
    schema, values = reference.schema(), yaml.safe_load(SETTINGS)
    jsonschema.validate(values, schema)
    for wrong in ({"chanels": {}}, {"channels": {"a": {}}}, {"mail": {"security": "ssl"}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
    defaults = {name: setting["default"] for name, setting in schema["$defs"]["Retention"]["properties"].items()}
    assert Settings.model_validate({"retention": defaults}).retention == Settings().retention


def test_every_metric_is_in_the_manual():
    manual = (ROOT / "docs/operations.md").read_text()
    assert [name for name in METRICS if f"`{name}`" not in manual] == []
