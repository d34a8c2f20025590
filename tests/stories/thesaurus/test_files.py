import pytest

from appliance import hub
from appliance.errors import NewswatchError
from appliance.stories import thesaurus
from appliance.stories.thesaurus import Concept, cache

TABLE = "id,parent,label\n1,,Saúde\n2,1,Vacinação\n3,,Desporto\n"
PREFIXES = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <urn:tv:> .
"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept rdf:about="http://cv.iptc.org/newscodes/mediatopic/07000000"><prefLabel xml:lang="pt">{}</prefLabel></Concept>
</rdf:RDF>"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSWATCH_MODELS", str(hub.store()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def load(content, name="topics.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return thesaurus.load(tmp_path / name)

    return load


def outline(loaded):
    return [(loaded.label(id, "pt"), len(loaded.ancestors(id))) for id in loaded]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ";").encode("cp1252"),
        "sep=;\nTemas da RTV, 2026;;\n;;\n Código ; Pai ; Nome \n01;;Saúde\n;;\n02;1; Vacinação\n03;-;Desporto;;\n",
        'Topic\nLabel,Notes,Parent\nSaúde,,\nVacinação,"new,\nsince May",SAUDE\nLabel,Notes,Parent\nDesporto\n',
        "Nível 1;Nível 2\nSaúde;\n;Vacinação\nDesporto;\n",
        "level1,level2\nSaúde,Vacinação\nDesporto,\n",
        TABLE + "3,,Desporto\n",
        TABLE.replace("2,1,", "2,1.0,"),
    ],
)
def test_a_table_as_people_save_it(load, content):
    assert outline(load(content)) == [("Saúde", 0), ("Vacinação", 1), ("Desporto", 0)]


def test_a_table_with_languages_and_synonyms(load):
    loaded = load('ID,Label (pt-PT),label_en,Synonyms\nf,Futebol,Football,"bola; soccer"\n')
    assert loaded["f"] == Concept("f", None, {"pt": "Futebol", "en": "Football"}, ("bola", "soccer"))


def test_a_changed_file_is_read_again(load):
    assert load(TABLE).digest != load(TABLE + "4,3,Futebol\n").digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row found"),
        ("1,,Saúde\n", "no header row found: it needs a column 'label'"),
        ("id,label\n", "no topics"),
        (TABLE + "4,9,Ténis\n", "line 5: the parent '9' is not a topic"),
        (TABLE + "4,3,\n", "line 5 has no label"),
        (TABLE + "4,3,Vela, remo\n", "line 5 has more cells than the header"),
        (TABLE + '4,3,"Vela\n5,3,Remo\n', "line 5: .* quote left open"),
        (TABLE + "4,3,Outros\n5,1,Outros\n6,outros,Vela\n", "line 7: the parent 'outros' could be '4' or '5'"),
        (TABLE.replace("parent", "under"), "the column 'under' seems to hold each topic's parent"),
        (TABLE.replace("parent", "label"), "two columns are headed 'label'"),
        (TABLE.replace("1,,", "1,2,"), "beneath itself"),
        ("level 1,level 2,level 3\nSaúde,,Gripe\n", "line 2: 'Gripe' has no topic in the level above"),
        (b"PK\3\4\0\0\0", "not text"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(load, content, message):
    with pytest.raises(NewswatchError, match=f"topics.csv: .*{message}"):
        load(content)


def test_other_files_are_refused(load, tmp_path, monkeypatch):
    with pytest.raises(NewswatchError, match=r"saved as one of \.csv"):
        load(TABLE, "topics.xlsx")
    with pytest.raises(NewswatchError, match=r"absent\.csv: No such file"):
        thesaurus.load(tmp_path / "absent.csv")
    with pytest.raises(NewswatchError, match="not valid SKOS"):
        load("<rdf", "topics.rdf")
    monkeypatch.setattr(thesaurus, "MOST_BYTES", 10)
    with pytest.raises(NewswatchError, match="larger than"):
        load(TABLE)


def test_skos(load):
    turtle = """
    :health a skos:Concept; skos:prefLabel "Saúde"@pt-PT, "Health"@en; skos:narrower :vaccines .
    :sport a skos:Concept; skos:prefLabel "Esporte"@pt-BR, "Desporto"@pt-PT; skos:altLabel "Bola"@pt .
    :vaccines a skos:Concept; skos:broader :sport; xl:prefLabel [ xl:literalForm "Vacinação"@pt ] .
    :old a skos:Concept; skos:prefLabel "Antigo"; owl:deprecated true .
    """
    loaded = load(PREFIXES + turtle, "topics.ttl")
    assert outline(loaded) == [("Saúde", 0), ("Vacinação", 1), ("Desporto", 0)]
    assert loaded["urn:tv:sport"].synonyms == ("Esporte", "Bola")
    assert load(RDF.format("saúde"), "topics.rdf").label("medtop:07000000", "pt") == "saúde"


def test_skos_reads_no_other_file_and_expands_no_bomb(load, tmp_path):
    (tmp_path / "private").write_text("private")
    outside = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    with pytest.raises(NewswatchError, match="not valid SKOS"):
        load(outside + RDF.format("&e;"), "outside.rdf")
    assert outline(load('<!DOCTYPE r [<!ENTITY e "saúde">]>' + RDF.format("&e;"), "plain.rdf")) == [("saúde", 0)]
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(NewswatchError, match="not valid SKOS"):
        load(f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]>' + RDF.format("&e9;"), "bomb.rdf")


@pytest.mark.usefixtures("load")
def test_the_cache_survives_damage(tmp_path):
    assert [cache.kept("name", lambda made=made: made) for made in (b"first", b"second")] == [b"first", b"first"]
    (file,) = (tmp_path / "cache").rglob("name")
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.kept("name", lambda: b"third") == b"third"
