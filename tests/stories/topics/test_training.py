import gzip
import itertools
import json
import subprocess
import sys

import pytest

from appliance.errors import NewswatchError
from appliance.stories import thesaurus, topics
from appliance.stories.topics import archive, holdout, training
from appliance.stories.topics.examples import Example
from appliance.stories.topics.features import TextFeatures

SPORT, ARTS, HEALTH = "medtop:15000000", "medtop:01000000", "medtop:07000000"
PLACES = ("Évora", "Beja", "Moita", "Santarém", "Coruche", "Alcochete", "Montijo", "Elvas", "Nazaré", "Tomar")
SUBJECTS = {  # what a site might file where nobody could guess from the labels
    "a": ("A corrida de touros encheu a praça de {} {}.", "Os forcados de {} pegaram o touro {}."),
    "b": ("A banda filarmónica de {} tocou no coreto {}.", "O maestro ensaiou a filarmónica em {} {}."),
    "c": ("A feira do gado abriu em {} {}.", "Os criadores venderam ovelhas na feira de {} {}."),
}
STORIES = [
    Example(text.format(place, day), (id,))
    for id, texts in SUBJECTS.items()
    for text, place, day in itertools.product(texts, PLACES, ("no sábado", "esta tarde", "em maio"))
]


@pytest.fixture
def desks(tmp_path):
    (tmp_path / "desks.csv").write_text("id,label\na,Secção A\nb,Secção B\nc,Secção C\n", "utf-8")
    return tmp_path / "desks.csv"


def best(classifier, text):
    return classifier.topics(TextFeatures.of_text(text), "pt")[0].id


def test_the_command_replaces_weights_only_with_better_ones(tmp_path, desks):
    (tmp_path / "site.yaml").write_text(f"data: {tmp_path / 'data'}\nthesaurus: {desks}\n")
    weights = tmp_path / "data" / "topics.npz"

    def train(stories, *options):
        lines = (json.dumps({"text": text, "topics": ids}) + "\n" for text, ids in stories)
        (tmp_path / "archive.jsonl").write_text("".join(lines))
        command = [sys.executable, "-m", "appliance", "train", "topics", "archive.jsonl", "--config", "site.yaml"]
        return subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    assert "Nothing was changed, as asked" in train(STORIES, "--dry-run")
    assert not weights.exists()
    report = train(STORIES)
    assert "180 stories from archives, 0 corrected by editors" in report
    assert report.index("held out") < report.index("Saved")
    assert best(topics.load(desks, weights), "Houve touros e forcados em Lisboa.") == "a"
    saved = weights.stat().st_mtime_ns
    assert "no better" in train(STORIES)
    assert weights.stat().st_mtime_ns == saved


def test_held_out_stories_are_not_learnt_and_the_result_is_then_refused(desks):
    def misfiled(story):
        held_out = holdout.part(story.text) == "test"
        return story if held_out else Example(story.text, ({"a": "b", "b": "c", "c": "a"}[story.topics[0]],))

    outcome = training.train(map(misfiled, STORIES), topics.load(desks), topics.load(desks))
    assert (outcome.after.best, outcome.better) == (0, False)


def test_corrections_teach_a_habit_without_spoiling_other_topics(tmp_path):
    filed = {"a": ("medtop:20000040", "medtop:20000038", ARTS), "b": ("medtop:20000018",), "c": ("medtop:20000210",)}
    outcome = training.train([Example(text, filed[id]) for text, (id,) in STORIES], topics.load(), topics.load())
    assert outcome.better
    (tmp_path / "topics.npz").write_bytes(outcome.weights)
    trained = topics.load(None, tmp_path / "topics.npz")
    assert best(trained, "A corrida de touros de Lisboa teve seis forcados.") == ARTS
    assert best(trained, "O Braga ganhou ao Estoril no sábado.") == SPORT
    assert best(trained, "O hospital de Évora tem mais doentes com gripe.") == HEALTH


def test_too_few_stories_to_judge_by(desks):
    with pytest.raises(NewswatchError, match="30 labelled stories are too few"):
        training.train(STORIES[:30] * 10, topics.load(desks), topics.load(desks))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,topics\nUm.,{SPORT}|{ARTS}\nDois.,{HEALTH}\n"),
        ("a.csv", f"text,topics\nUm.,{SPORT} {ARTS}\nDois.,http://cv.iptc.org/newscodes/mediatopic/07000000\n"),
        ("a.csv", "Arquivo\n\nData;Texto;Temas\n1/5;Um.;15000000, 1000000\n;;\n2/5;Dois.;SAUDE\n"),
        ("a.csv", 'Title,Topic 1,Topic 2\nUm,sport,"arts, culture, entertainment and media"\nDois,health,\n'),
        ("a.json", '[{"text": "Um.",\n"topics": ["sport", 1000000]}, {"text": "Dois.", "topic": "health"}]'),
        ("a.jsonl", '{"text": "Um.", "topics": [{"id": "sport"}, 1000000]}\n\n{"Text": "Dois.", "topic": "health"}'),
    ],
)
def test_an_archive_as_people_export_it(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8-sig")
    assert archive.read(tmp_path / name, thesaurus.load()) == ([("Um.", (SPORT, ARTS)), ("Dois.", (HEALTH,))], {}, 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", 'text,topics\n"Meio,sport\nUm.,sport\n'),
        ("a.jsonl.gz", '\n{"text": \n{"text": "Um.", "topics": "sport"}'),
    ],
)
def test_a_broken_row_of_an_archive_costs_only_itself(tmp_path, caplog, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()))
    assert archive.read(tmp_path / name, thesaurus.load()).examples == [("Um.", (SPORT,))]
    assert f"{name}: line 2: left out" in caplog.text


def test_what_an_archive_leaves_out_is_counted(tmp_path):
    (tmp_path / "a.csv").write_text("text,topics\nUm.,sport|retired\nDois.,\n,sport\nTrês.,retired\n", "utf-8")
    assert archive.read(tmp_path / "a.csv", thesaurus.load()) == ([("Um.", (SPORT,))], {"retired": 2}, 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "text,section\nUm.,sport\n",
            "no header row found: it needs .*'text' .* and a column 'topics'",
        ),
        ("a.csv", "text,topics\nUm.,X1\n", "no row has a text and a topic .*'X1' is not"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "no row .*line 1: left out, as it is not one JSON object"),
    ],
    ids=range(3),
)
def test_a_bad_archive_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(NewswatchError, match=f"{name}: {message}"):
        archive.read(tmp_path / name, thesaurus.load())
