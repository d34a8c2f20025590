"""Checks our exports against their standards' own schemas.

usage: python -m benchmarks.schemas DATA      DATA/schemas holds transcriber/, ebu-tt-d/, ebucore/, w3c/ and ninjs/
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
from tests.formats.building import NASTY, archived, broadcast, bulletin, turn

CASES = {
    "a bulletin": bulletin(),
    "markup in every text": bulletin(NASTY),
    "words only": replace(bulletin(), stories=(), speakers=()),
    "Japanese": Timeline(5000, turns=(turn(0, 4000, "今朝、東京で強い地震がありました。", language="ja"),)),
    "silence": Timeline(5000),
}
EXPORTS = {
    **{case: (timeline, "jornal das 8.ts") for case, timeline in CASES.items()},
    "an archived story": (archived(), "rtp1.mp4", broadcast()),
    "an archived story with markup": (archived(NASTY), "rtp1.mp4", broadcast(NASTY)),
    "an archived story with no clip or programme": (archived(), "", broadcast(None)._replace(house_id=None)),
}
IMPORTED = {"xml.xsd": "w3c", "simpledc20021212.xsd": "ebucore"}  # the folder of each schema that another imports


class Offline(etree.Resolver):
    def __init__(self, schemas: Path) -> None:
        self.schemas = schemas

    def resolve(self, url: str, public_id: str, context: object) -> object:
        name = url.rpartition("/")[2]
        return self.resolve_filename(str(self.schemas / IMPORTED[name] / name), context) if name in IMPORTED else None


def checks(schemas: Path) -> dict[str, Callable[[str], None]]:
    parser = etree.XMLParser()
    parser.resolvers.add(Offline(schemas))
    ebuttd = etree.XMLSchema(etree.parse(schemas / "ebu-tt-d/ebutt_d.xsd", parser))
    ebucore = etree.XMLSchema(etree.parse(schemas / "ebucore/ebucore.xsd", parser))
    trs = etree.DTD(str(schemas / "transcriber/trans-14.dtd"))
    ninjs = json.loads((schemas / "ninjs/ninjs-schema_3.1.json").read_bytes())
    return {
        "trs": lambda text: trs.assertValid(etree.fromstring(text.encode())),
        "ebuttd": lambda text: ebuttd.assertValid(etree.fromstring(text.encode())),
        "ebucore": lambda text: ebucore.assertValid(etree.fromstring(text.encode())),
        "ninjs": lambda text: jsonschema.validate(json.loads(text), ninjs),
    }


def main(data: Path) -> bool:
    valid = True
    for name, check in checks(data / "schemas").items():
        for case, arguments in EXPORTS.items():
            try:
                check(WRITERS[name][1](*arguments))
                print(f"{name}, {case}: valid")
            except (etree.DocumentInvalid, jsonschema.ValidationError) as error:
                print(f"{name}, {case}: INVALID: {error}")
                valid = False
    return valid


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
