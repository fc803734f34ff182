"""`tfcap names`, and the annotation table that it writes."""

import pytest
from msgspec.structs import replace

from tests.spacy_support import needs_model
from tests.support import run, tool
from tfcap.errors import TfcapError
from tfcap.preparation.names import Options, rewrite
from tfcap.readers.annotations import read_annotations
from tfcap.reports.annotations import write_annotations
from tfcap.schema.example import Entity, Example, Triple

TABLE = """\
image,split,caption,alt_text,entities
a.jpg,train,actor waves in a city .,Tom Hanks waves in Rome.,PERSON:Tom Hanks; PLACE:Rome
b.jpg,train,Nike Men Blue T-Shirts,A shirt,BRAND:Nike
c.jpg,test,Puma Men Red Shoes,,BRAND:Puma
,,person,Ada King,PERSON:Ada King
,,person,Alan Turing,PERSON:Alan Turing
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return tmp_path / "in.csv"


def names(table, output, *flags):
    return run("names", f"--annotations={table}", f"--output={output}", "--nospacy", *flags)


def captions(path):
    return [caption for one in read_annotations(path).examples for caption in one.captions]


@pytest.mark.parametrize("name", ["t.csv", "elsewhere/t.xlsx", "elsewhere/t.jsonl"])
def test_a_written_table_reads_back(tmp_path, name):
    examples = [
        Example(
            "a.jpg",
            tmp_path / "photos/a.jpg",
            "val",
            ("=A dog", 'A "cat", asleep'),
            (None, Triple("cat", "sleep")),
            "none",
            ("pet; small", "sofa"),
            (Entity("WORK", "Cats: Live"), Entity("PERSON", "北野武")),
            {"fun": (1, 0, 1), "calm": (4,)},
        ),
        Example("b.jpg", tmp_path / "photos/b.jpg", "train"),
        Example("text-1", captions=("Oslo",), entities=(Entity("PLACE", "Oslo"),)),
    ]
    for _ in range(2):
        write_annotations(examples, tmp_path / name)
    assert read_annotations(tmp_path / name).examples == examples


def test_a_users_table_with_the_same_columns_is_not_replaced(tmp_path):
    (tmp_path / "t.csv").write_text("image,split,caption,brand,objects,entities\n,,A dog,,,\n")
    with pytest.raises(TfcapError, match="not as tfcap left it"):
        write_annotations([Example("1", captions=("A cat",))], tmp_path / "t.csv")


def test_the_tables_own_entities_are_restored_and_kept(table):
    done = names(table, output := table.with_name("out.csv"))
    assert captions(output) == [
        *("Tom Hanks waves in Rome .", "Nike Men Blue T-Shirts", "Puma Men Red Shoes"),
        *("Ada King", "Alan Turing"),
    ]
    assert "3 changed, 1 unchanged, 1 in other splits" in done.stderr
    assert "4 restored, 5 kept, 0 hypernymised, 0 removed" in done.stderr
    assert "Alt texts not used: 1." in done.stderr

    names(table, output, "--keep=none", "--splits=train,test")
    assert captions(output)[:3] == ["actor waves in a city .", "Men Blue T-Shirts", "Men Red Shoes"]


def test_other_labels_decide_what_stays(table):
    labels, output = table.with_name("labels.csv"), table.with_name("out.jsonl")
    labels.write_text(
        "image,objects,entities\na.jpg,man,PLACE:Rome\nb.jpg,shirt,BRAND:Puma\nc.jpg,shoe,\n"
    )
    done = names(table, output, f"--labels={labels}")
    assert done.returncode == 0, done.stderr
    assert captions(output)[:2] == ["actor waves in Rome .", "Men Blue T-Shirts"]
    _, shirt, shoe, *_ = read_annotations(output).examples
    assert (shirt.objects, shirt.entities) == (("shirt",), (Entity("BRAND", "Puma"),))
    assert (shoe.captions, shoe.entities) == (("Puma Men Red Shoes",), ())


def test_a_table_that_has_the_earlier_mark_still_reads(tmp_path):
    header = "image,split,caption,brand,objects,entities,written_by"
    (tmp_path / "t.csv").write_text(f"{header}\na.jpg,,A dog,,,,tfcap\n")
    assert captions(tmp_path / "t.csv") == ["A dog"]


def test_conceptual_captions_is_rewritten_and_an_edit_is_kept(tmp_path):
    (source := tmp_path / "cc.tsv").write_text("a dog runs\thttp://x/a.jpg\n")
    done = names(source, output := tmp_path / "out.csv")
    assert done.returncode == 0 and captions(output) == ["a dog runs"], done.stderr
    output.write_bytes(output.read_bytes().replace(b"dog", b"fox"))
    assert names(source, output).returncode == 2 and captions(output) == ["a fox runs"]
    assert names(source, output, "--overwrite").returncode == 0
    assert captions(output) == ["a dog runs"]


def test_an_input_is_never_overwritten(table):
    names(table, output := table.with_name("out.csv"))
    before = output.read_bytes()
    done = names(output, output, "--keep=none", "--overwrite")
    assert done.returncode == 2 and "is an input" in done.stderr
    assert output.read_bytes() == before


@needs_model
def test_keeping_all_adds_the_names_to_the_entities():
    example = Example("1", captions=("Barack Obama in France",), entities=(Entity("X", "france"),))
    (result,), _ = rewrite([example], Options(keep="all"))
    found = Entity("PERSON", "Barack Obama")
    assert result == replace(example, entities=(*example.entities, found))


@needs_model
def test_an_object_label_is_no_name():
    example = Example("1", captions=("A vase from China",))
    results, _ = rewrite([example, replace(example, objects=("china",))], Options())
    assert [result.captions for result in results] == [("A vase",), example.captions]


@needs_model
def test_the_check_of_restoring_runs(tmp_path):
    (tmp_path / "t.csv").write_text("caption\nBarack Obama speaks to a crowd in France in 2012\n")
    done = tool("checks.restoring", f"--captions={tmp_path / 't.csv'}")
    assert "All names recovered: 100.0% of 2 " in done.stdout, done.stderr
