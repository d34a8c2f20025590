"""Makes iptc.csv: the codes, hierarchy and names of IPTC Media Topics, without IPTC's definitions.

    python models/topics/tabulate.py DATA

DATA/text/iptc-media-topics.jsonl has a concept a line: id, broader, retired, and labels by language tag.
translations.csv (model-written) adds the names that IPTC lacks, and replaces a few that are out of date.
"""

import csv
import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
TAGS = {"en": "en-GB", "pt": "pt-PT", "es": "es", "gl": "gl", "ja": "ja"}
CREDIT = "Codes and names from IPTC Media Topics (c) IPTC - https://iptc.org - CC BY 4.0. Some translations are ours."


def main(data: Path) -> None:
    with (HERE / "translations.csv").open(encoding="utf-8") as file:
        ours = {row["id"]: row for row in csv.DictReader(file)}
    with (
        (data / "text" / "iptc-media-topics.jsonl").open(encoding="utf-8") as source,
        (HERE / "iptc.csv").open("w", encoding="utf-8", newline="") as target,
    ):
        table = csv.writer(target, lineterminator="\n")
        table.writerows([[CREDIT], ["id", "parent", *(f"label_{language}" for language in TAGS)]])
        for concept in map(json.loads, source):
            if not concept["retired"]:
                own, labels = ours.get(concept["id"], {}), concept["labels"]
                names = [own.get(language) or labels.get(tag, "").strip() for language, tag in TAGS.items()]
                table.writerow([concept["id"], concept["broader"], *names])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
