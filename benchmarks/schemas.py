"""Checks our exports against their standards' own schemas.

usage: python -m benchmarks.schemas DATA      DATA/schemas holds transcriber/, ebu-tt-d/, w3c/ and ninjs/
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import jsonschema
from lxml import etree
from msgspec.structs import replace

from appliance.formats import WRITERS
from appliance.timeline import Timeline
from tests.formats.building import NASTY, bulletin, turn

CASES = {
    "a bulletin": bulletin(),
    "markup in every text": bulletin(NASTY),
    "words only": replace(bulletin(), stories=(), speakers=()),
    "Japanese": Timeline(5000, turns=(turn(0, 4000, "今朝、東京で強い地震がありました。", language="ja"),)),
    "silence": Timeline(5000),
}


class Offline(etree.Resolver):
    def __init__(self, schemas: Path) -> None:
        self.schemas = schemas

    def resolve(self, url: str, public_id: str, context: object) -> object:
        return self.resolve_filename(str(self.schemas / "w3c/xml.xsd"), context) if url.endswith("/xml.xsd") else None


def checks(schemas: Path) -> dict[str, Callable[[str], None]]:
    parser = etree.XMLParser()
    parser.resolvers.add(Offline(schemas))
    ebuttd = etree.XMLSchema(etree.parse(schemas / "ebu-tt-d/ebutt_d.xsd", parser))
    trs = etree.DTD(str(schemas / "transcriber/trans-14.dtd"))
    ninjs = json.loads((schemas / "ninjs/ninjs-schema_3.1.json").read_bytes())
    return {
        "trs": lambda text: trs.assertValid(etree.fromstring(text.encode())),
        "ebuttd": lambda text: ebuttd.assertValid(etree.fromstring(text.encode())),
        "ninjs": lambda text: jsonschema.validate(json.loads(text), ninjs),
    }


def main(data: Path) -> bool:
    valid = True
    for name, check in checks(data / "schemas").items():
        for case, timeline in CASES.items():
            try:
                check(WRITERS[name][1](timeline, "jornal das 8.ts"))
                print(f"{name}, {case}: valid")
            except (etree.DocumentInvalid, jsonschema.ValidationError) as error:
                print(f"{name}, {case}: INVALID: {error}")
                valid = False
    return valid


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
