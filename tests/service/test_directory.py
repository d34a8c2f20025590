"""The directory: keeping it, and what it feeds."""

import io

import pytest

from appliance.formats.packing import Unpacked
from appliance.service.accounts.models import Token
from appliance.service.archive.models import KnownVoice, Speaker
from appliance.service.clock import HOUR
from appliance.service.directory.models import Record
from appliance.service.editing import directory, voices
from appliance.service.editing.corrections import StoryEditor
from appliance.service.search import filters, index, syntax
from appliance.service.vocabulary import names
from appliance.speech.vocabulary.entries import Entry
from tests.service.builders import T0, air, client, person, profile, story

TABLE = """Deputados e partidos

Nome;Tipo;Outros nomes;Partido;Pronúncia
Pedro Nuno Santos;Pessoa;Pedro Nuno;PS;
Partido Socialista;Organização;"PS, Socialistas";;pê esse
"""


def imported(text=TABLE):
    return directory.import_table(Unpacked(".csv", text.encode()))


def test_a_table_adds_records_and_a_second_adds_to_them():
    added, changed, flaws = imported()
    assert (added, changed, str(flaws)) == (2, 0, "")
    assert Record.named("pedro nuno").group == "Partido Socialista"
    assert imported()[:2] == (0, 0)
    added, changed, flaws = imported("name,aliases,kind\nP.S.,Rato\nPolícia,PS\nLivre,,animal\n,Ninguém\n")
    assert (added, changed, len(flaws)) == (0, 1, 3)
    assert "line 3: “PS” is already a name of Partido Socialista" in str(flaws)
    assert Record.named("Rato").names == ["Partido Socialista", "PS", "Rato", "Socialistas"]


def test_search_and_older_profiles_find_each_name_by_any_other():
    users = [profile(names=["PS"]).user, profile(text="Partido Socialista").user]
    excluding = profile(text="votou", exclude="PS").user
    imported()
    air(story("O Partido Socialista votou contra."))
    air(story("Hoje o PS votou a favor.", T0 + HOUR))
    assert [user.alerts.count() for user in (*users, excluding)] == [2, 2, 0]
    found = {q: len(index.matching(syntax.parse(q))) for q in ("PS", "partido socialista", '"PS"', "socialistas")}
    assert found == {"PS": 2, "partido socialista": 2, '"PS"': 1, "socialistas": 1}
    directory.delete(Record.named("PS"))
    assert len(index.matching(users[0].profiles.get().query)) == 1


def test_it_names_stories_and_voices_and_feeds_the_vocabulary():
    imported()
    (told,) = air(story("Pedro Nuno diz que o PS vota contra.", entities=[("Pedro Nuno", "place")], name="Pedro Nuno"))
    assert [(entity.text, entity.type, entity.variants) for entity in told.record.entities] == [
        ("Pedro Nuno Santos", "person", ("Pedro Nuno",)),
        ("Partido Socialista", "organisation", ("PS",)),
    ]
    assert index.newest(filters.speaker("Pedro Nuno Santos")) == [told.pk]
    voices.correct(
        StoryEditor(person("editor"), told.channel), Speaker.objects.get(), told, "pedro nuno", None, enrol=True
    )
    assert KnownVoice.objects.get().name == "Pedro Nuno Santos"
    assert Entry("Partido Socialista", ("pê esse",)) in names.known(())


def test_editors_keep_it_on_the_site():
    editor, file = client("editor"), io.BytesIO(TABLE.encode("cp1252"))
    file.name = "nomes.csv"
    assert "Names added: 2" in editor.post("/editing/directory/import/", {"table": file}, follow=True).text
    assert "already a name" in editor.post("/editing/directory/new/", {"name": "P S", "kind": "person"}).text
    page = f"/editing/directory/{Record.named('PS').pk}/"
    editor.post(page, {"name": "Partido Socialista", "kind": "organisation", "aliases": "Rato"})
    assert [record.name for record in editor.get("/editing/directory/?q=rato").context["page"]] == [
        "Partido Socialista"
    ]
    assert client("subscriber").post(page, {"delete": ""}).status_code == 403
    editor.post(page, {"delete": ""})
    assert Record.objects.count() == 1


@pytest.mark.parametrize(("role", "status"), [("editor", 201), ("subscriber", 403)])
def test_the_api_lets_editors_keep_it(role, status):
    reader = client(headers={"Authorization": f"Bearer {Token.issue(person(role))}"})
    assert reader.post("/api/v1/directory", {"name": "Ana Sá"}, "application/json").status_code == status
    assert len(reader.get("/api/v1/directory").json().get("results", ())) == (status == 201)
