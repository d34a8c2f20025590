import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import NewswatchError
from appliance.formats import packing
from appliance.formats.tables import Table

NAMES = {"name": "name|nome", "born": "born|nascimento"}
CSV = "name,born\nJoão,1970-05-01\nAna,\n".encode()
PEOPLE = [("João", "1970-05-01"), ("Ana", "")]


def table(data, name="people.csv", max_bytes=1 << 20):
    return Table(packing.unpack(data, name, max_bytes), NAMES, ["name"])


def people(rows):
    return [(row.get("name"), row.get("born")) for row in rows]


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("export/people.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PACKINGS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    tarred,
    lambda data: gzip.compress(gzip.compress(data)),
    lambda data: zipped(**{"people.csv": data, "__MACOSX/._people.csv": b"", "README": b""}),
]


@pytest.mark.parametrize("pack", PACKINGS)
def test_common_packings_open_whole_and_within_the_limit(pack):
    assert people(table(pack(CSV))) == PEOPLE
    with pytest.raises(NewswatchError, match="cannot be unpacked"):
        table(pack(CSV)[:-12])
    with pytest.raises(NewswatchError, match="limit of 1 MB"):
        table(pack(b" " * (2 << 20)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped(a=CSV, b=CSV), "must hold one file, and holds a, b"),
        (zipped(mimetype=b"", content=b""), "office document"),
        (zipped(**{"xl/workbook.xml": b""}), "the workbook cannot be read"),
        (b"\xd0\xcf\x11\xe0", "old or a locked workbook"),
        (b"7z\xbc\xaf", "packed with 7-Zip"),
        (b"who,born\n", "no header row found: it needs a column 'name'"),
        (b"Name,NAME\n", "line 1: two columns are headed 'name'"),
        (b"name,born\n" + b'x","\n' * 50_000, "too many quotes are left open"),
    ],
    ids=range(8),
)
def test_what_is_no_table_says_why(data, cause):
    with pytest.raises(NewswatchError, match=cause):
        list(table(data))


def test_a_workbook_is_read_from_the_sheet_that_has_the_header():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in (["Staff"], [], [None, "Nome", "Nascimento"], [None, "João", datetime(1970, 5, 1)], [], [None, "Ana"]):
        sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    rows = list(table(buffer.getvalue()))
    assert people(rows) == PEOPLE
    assert [row.line for row in rows] == [4, 6]


def test_a_table_pasted_from_a_page():
    text = '```csv\n| Nome | Born |\n|---|:-:|\n| "João" | 1970-05-01 |\n| Nome | Born |\n| \x1b[1mAna\xa0| |\n```'
    pasted = table(text.encode())
    assert people(pasted) == PEOPLE
    assert not pasted.flaws


CELLS = st.text('ab é,;|"\t\n', max_size=6).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_what_a_spreadsheet_writes_reads_back(rows, separator, encoding):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([["Name"], [], ["Nome", "Nascimento"], *rows])
    assert people(table(text.getvalue().encode(encoding))) == rows


@given(st.lists(st.sampled_from(["Ana,1", '"Rui, Sá",2', '"Eva,3', "Ivo,4,5", '"Zé" Luís,6']), max_size=8))
def test_a_bad_row_never_changes_how_the_others_are_read(lines):
    good = {"Ana,1": ("Ana", "1"), '"Rui, Sá",2': ("Rui, Sá", "2")}
    read = table("\n".join(["name,born", *lines]).encode())
    assert people(read) == [good[line] for line in lines if line in good]
    assert len(read.flaws) == sum(line not in good for line in lines)
