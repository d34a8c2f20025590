import gzip

import pytest

from appliance.errors import NewswatchError
from appliance.speech.vocabulary import entries


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (b"Faro;Aveiro", "one name or phrase on a line"),
        (b"Faro,fa ro", "= before how it sounds"),
        (b"= o var", "= before how it sounds"),
        (b"Faro e " * 9, "at most 16 words"),
        (b"Set\xfabal", "a character that cannot be read"),
    ],
)
def test_a_bad_line_costs_only_itself_and_is_reported(tmp_path, caplog, line, why):
    (path := tmp_path / "names.txt.gz").write_bytes(gzip.compress("São João\n".encode() + line + b"\nOvar\n"))
    assert [entry.text for entry in entries.read(path)] == ["São João", "Ovar"]
    assert "names.txt.gz: line 2: " in caplog.text and why in caplog.text


def test_one_sound_for_two_entries_is_reported(tmp_path, caplog):
    (path := tmp_path / "names.txt").write_text("Ovar = o var\nOVAR\nO VAR\n")
    entries.read(path)
    assert caplog.messages == [f"{path}: line 3: 'O VAR' is already written as 'Ovar'"]


@pytest.mark.parametrize("line", ["a b c d e f g h i j k l m n o", "x" * 48 + " " + "y" * 48])
def test_a_list_whose_graph_would_not_fit_in_memory_is_refused(tmp_path, line):
    (path := tmp_path / "names.txt").write_text(f"{line}\n" * 490_000)
    with pytest.raises(NewswatchError, match=r"names.txt: more than .* letters in all"):
        entries.read(path)
