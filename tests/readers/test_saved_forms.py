"""Files that a spreadsheet, pandas or an editor has saved again give the same values."""

import json

import pytest

from tfcap.bin.flag_files import expand
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.readers.judgements import FORMAT, read_judgements
from tfcap.readers.labels import read_labels
from tfcap.readers.predictions import match, read_outputs
from tfcap.readers.results import read_results
from tfcap.tables.lists import read_words
from tfcap.text.brands import Brand


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text", "captions"),
    [
        ("t.txt", 'a.jpg#0\t"A ""big"" dog"\n"a.jpg#1"\t"A, b"', ['A "big" dog', "A, b"]),
        ("t.txt", 'a.jpg#0\t" Stop "\na.jpg#1\t" Go " sign', ['" Stop "', '" Go " sign']),
        ("t.tsv", '"a "" dog"\thttp://x/a.jpg\n\thttp://x/b.jpg', ['a " dog']),
        ("t.csv", "\ufeffcaption\nA dog\n\ufeffcaption\nA cat\n", ["A dog", "A cat"]),
        ("t.csv", "```csv\nimage,caption\na.jpg,A dog\n```\n", ["A dog"]),
        ("t.csv", "caption\n\x1b[32mA dog\x1b[0m\0\0\n", ["A dog"]),
        ("t.jsonl", '{"caption": "A dog \\ud83d"}', ["A dog \ufffd"]),
    ],
)
def test_captions(saved, name, text, captions):
    examples = read_annotations(saved(name, text)).examples
    assert [caption for example in examples for caption in example.captions] == captions


def test_lists_from_pandas_and_names_in_brackets(saved):
    path = saved("t.csv", "image,brand,objects\na.jpg,[yellow tail],\"['wine', 'glass']\"")
    (example,) = read_annotations(path).examples
    assert (example.brand, example.objects) == ("[yellow tail]", ("wine", "glass"))


def test_commas_between_labels_get_a_warning(saved, monkeypatch):
    warned = []
    monkeypatch.setattr("tfcap.readers.annotation_table._log.warning", lambda *a: warned.append(a))
    read_annotations(saved("t.csv", 'image,objects\na.jpg,"dog, grass"\nb.jpg,"cat, sofa"'))
    assert len(warned) == 1
    assert "row 2: 'dog, grass' is read as one label" in str(warned[0][1])


@pytest.mark.parametrize(("encoding", "end"), [("cp1252", "\r\n"), ("mac_roman", "\r")])
def test_excels_plain_csv(saved, encoding, end):
    text = end.join(["caption", *["A dog"] * 3000, ""])
    assert len(read_annotations(saved("t.csv", text, encoding)).examples) == 3000
    with pytest.raises(TfcapError, match=r"t\.csv, line 3002: .*plain 'CSV'.*'CSV UTF-8'"):
        read_annotations(saved("t.csv", text + "A café door", encoding))


@pytest.mark.parametrize(
    ("read", "name", "text", "message"),
    [
        (read_annotations, "t.txt", "My set\na.jpg#0\tA dog", "line 1: 'My set' is no caption"),
        (read_annotations, "t.tsv", "My set\na dog\thttp://x/a", "line 1: 'My set' is not a"),
        (read_annotations, "t.tsv", "http://x/a\ta dog", "order of their columns"),
        (read_annotations, "t.csv", "image,rating_a\na.jpg,1\nTotal,1", "row 3.*row of totals"),
        (read_annotations, "t.csv", "image,caption\na\0.jpg,A dog", "row 2.*NUL"),
        (read_results, "t.csv", "image,caption,score\na,A,-1\nTotal,,-1", "row 3.*row of totals"),
        (read_words, "w.txt", "dog\ncat, cow", "line 2: a comma"),
        (read_words, "w.txt", "Words\n", "lists no words"),
        (read_brands, "b.xlsx", "PK", "not a readable workbook"),
        (
            lambda path: read_labels([path]),
            "a.json",
            '{"labelAnnotations": [{"description": "Dog", "score": NaN}]}',
            "reply 1: the score of 'Dog' is NaN",
        ),
    ],
)
def test_refusals_name_the_cause(saved, read, name, text, message):
    with pytest.raises(TfcapError, match=f"{name}.*{message}"):
        read(saved(name, text))


@pytest.mark.parametrize(
    ("true", "changed"), [("1234567890123456789", "1234567890123450000"), ("000042", "42")]
)
def test_ids_that_a_spreadsheet_changed(saved, true, changed):
    references = read_annotations(saved("r.json", json.dumps({true: "a dog"}))).examples
    predictions = read_outputs(saved("p.csv", f"image_id,caption\n{changed},a dog"))
    with pytest.raises(TfcapError, match=f"{changed} and {true} may be one id that a spreadsheet"):
        match(predictions, references)


def test_lists(saved):
    words = saved("w.txt", 'Words,\r\n# Mine\r\ncafé,\r\n"dog; cat"\r\ndog\r\n', "utf-16")
    assert read_words(words) == ["café", "dog", "cat"]
    brands = saved("b.csv", '# Toys\nBrand name\n"Toys ""R"" Us";TRU\n"Tiffany, Inc.",\n')
    assert read_brands(brands) == [Brand('Toys "R" Us', ("TRU",)), Brand("Tiffany, Inc.")]


def test_numbers_spelt_otherwise(saved):
    results = read_results(saved("t.csv", "image;caption;score\na;A;−1,25\nb;B;n/a"))
    assert [result.score for result in results] == [-1.25, None]
    rating = {"photo": "k", "left": "A", "votes": {"fluency": -2.0}}
    text = json.dumps({"format": FORMAT, "study": "s", "rater": "r", "ratings": [rating]})
    assert read_judgements(saved("r.json", text)).ratings[0].votes == {"fluency": -2}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flag_files(saved, encoding):
    inner = saved("inner.txt", "--entity=PERSON:Zoë\r\n  # Mine\r\n", encoding)
    outer = saved("outer.txt", f"--flagfile={inner}\n\n--metadata \n")
    assert expand(["a.jpg", "--flagfile", str(outer), "--", "--flagfile=x"]) == [
        *("a.jpg", "--entity=PERSON:Zoë", "--metadata", "--", "--flagfile=x")
    ]
    with pytest.raises(TfcapError, match=r"inner\.txt includes itself"):
        expand([f"--flagfile={saved('inner.txt', f'--flagfile={outer}')}"])
