import gzip
import lzma

import pytest

from appliance import hub
from appliance.errors import NewswatchError
from appliance.stories import thesaurus
from appliance.stories.thesaurus import Concept, cache

TABLE = "id,parent,label\n1,,Saúde\n2,1,Vacinação\n3,,Desporto\n"
OUTLINE = [("Saúde", 0), ("Vacinação", 1), ("Desporto", 0)]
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
        "Tema;Subtema\nSaúde;Vacinação\nsaúde.;Vacinação\nDesporto;\n",
        "Sub-categorias,Categorias\nVacinação,Saúde\n,Desporto\n",
        "Topic (en),Topic (pt),Subtopic (pt)\nHealth,Saúde,Vacinação\nSport,Desporto,\n",
        TABLE.replace("label", "Tópico"),
        TABLE.replace("label", "Designação"),
        lzma.compress(TABLE.encode()),
        TABLE + "3,,Desporto\n",
        TABLE.replace("2,1,", "2,1.0,"),
    ],
)
def test_a_table_as_people_save_it(load, content):
    loaded = load(content)
    assert outline(loaded) == OUTLINE
    assert not loaded.flaws


def test_each_sub_is_a_level_lower(load):
    loaded = load("Termo;Subsubtema;Área;Subtema;Tema\ne;d;a;c;b\n")
    assert outline(loaded) == [(label, depth) for depth, label in enumerate("abcde")]


@pytest.mark.parametrize(
    ("row", "kept", "flaw"),
    [
        ("4,9,Ténis", ["Ténis"], "line 3: put at the top level, as the parent '9' is not a topic"),
        ("4,3,", [], "line 3: left out, as it has no label"),
        ("4,3,Vela, remo", [], "line 3: left out, as it has more cells than the header"),
        ('4,3,"Vela', [], "line 3: left out: a quote is left open"),
        ("1,,Vela", [], "'Vela' is left out, as an earlier topic has its id, '1'"),
        ("4,," + "x" * 300, [], "longer than 255 characters"),
        ("4,,Mar\n5,,MAR\n6,mar,Vela", ["Mar", "MAR", "Vela"], "the parent 'mar' could be '4' or '5'"),
    ],
)
def test_a_bad_row_costs_only_itself_and_is_reported(load, caplog, row, kept, flaw):
    loaded = load(TABLE.replace("\n2,", f"\n{row}\n2,"))
    assert sorted(outline(loaded)) == sorted(OUTLINE + [(label, 0) for label in kept])
    assert len(loaded.flaws) == 1
    assert "topics.csv: " in caplog.text and flaw in caplog.text


@pytest.mark.parametrize(
    ("content", "flaw"),
    [
        ("Tema;Detalhe\nDesporto;Futebol\n", "the column 'Detalhe' is not read"),
        ("Categoria;Tema\nDesporto;Futebol\n", "the column 'categoria' is not read"),
        ("Tema;\nDesporto;Futebol\n", "the column 2 is not read"),
        ("nível 1,nível 2,nível 3\nSaúde,,Gripe\nMar,Ondas", "line 2: 'Gripe' is left out"),
    ],
)
def test_no_cell_is_dropped_in_silence(load, content, flaw):
    assert flaw in str(load(content).flaws)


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
        (TABLE.replace("parent", "under"), "the column 'under' seems to hold each topic's parent"),
        (TABLE.replace("parent", "label"), "two columns are headed 'label'"),
        (TABLE.replace("1,,", "1,2,"), "beneath itself"),
        (b"PK\3\4\0\0\0", "cannot be unpacked"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(load, content, message):
    with pytest.raises(NewswatchError, match=f"topics.csv: .*{message}"):
        load(content)


def test_other_files_are_refused(load, tmp_path, monkeypatch):
    with pytest.raises(NewswatchError, match=r"a table \(\.csv"):
        load(TABLE, "topics.pdf")
    with pytest.raises(NewswatchError, match=r"absent\.csv: No such file"):
        thesaurus.load(tmp_path / "absent.csv")
    with pytest.raises(NewswatchError, match="not valid SKOS"):
        load("<rdf", "topics.rdf")
    monkeypatch.setattr(thesaurus, "MAX_BYTES", 10)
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


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (('<?xml version="1.0" encoding="EUC-JP"?>' + RDF.format("健康")).encode("euc-jp"), "健康"),
        (RDF.format("sau\u0301de &&nbsp;bem-estar").encode() + b"<!-- caf\xe9 -->", "saúde & bem-estar"),
    ],
)
def test_skos_with_slips(load, content, label):
    assert outline(load(gzip.compress(content), "topics.rdf.gz")) == [(label, 0)]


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
