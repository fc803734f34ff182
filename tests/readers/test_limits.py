"""What is within the limits is read, and what is past them is refused in little memory."""

import json
import tracemalloc
import zipfile

import openpyxl
import pytest

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.readers.labels import read_labels
from tfcap.readers.predictions import read_outputs
from tfcap.readers.synonyms import read_synonyms
from tfcap.tables.fields import parse_entity

CAPTION, NAME = "a" * limits.CAPTION.most, "N" * limits.NAME.most
LABELS = [f"l{number}" for number in range(limits.LABELS.most)]


def refused(read, path, message, megabytes=50):
    tracemalloc.start()
    try:
        with pytest.raises(TfcapError, match=f"{path.name}.*{message}") as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()
    assert "over the limit of" in str(caught.value)
    assert len(str(caught.value)) < 400


def labels(path):
    return read_labels([path])


def test_the_limits_themselves_are_allowed(tmp_path):
    row = f"a.jpg,{CAPTION},{';'.join(LABELS[1:])},PERSON:{NAME}"
    (tmp_path / "t.csv").write_text(f"image,caption,objects,entities\n{row}")
    (example,) = read_annotations(tmp_path / "t.csv").examples
    assert (example.captions, example.entities[0].name) == ((CAPTION,), NAME)
    with pytest.raises(TfcapError, match="2,000 characters"):
        parse_entity(f"PERSON:{NAME}N")


@pytest.mark.parametrize(
    ("read", "name", "text", "message"),
    [
        (read_annotations, "t.csv", f"caption\n{CAPTION}a", "row 2: the caption"),
        (read_annotations, "t.txt", f"a.jpg#0\t{CAPTION}a", "line 1: the caption"),
        (read_annotations, "t.tsv", f"{CAPTION}a\thttp://x/a", "line 1: the caption"),
        (read_annotations, "t.json", json.dumps({"7": CAPTION + "a"}), "image 7: the caption"),
        (read_outputs, "t.json", json.dumps({"7": CAPTION + "a"}), "image 7: the caption"),
        (read_outputs, "t.csv", f"image,caption\na,{CAPTION}a", "row 2: the caption"),
        (read_annotations, "t.csv", f"image,brand\na,{NAME}N", "row 2: the name"),
        (read_annotations, "t.csv", f"image,objects\na,{';'.join(LABELS)}\na,x", "row 3: a is"),
        (read_annotations, "t.csv", 'caption\n"' + "a dog\n" * 30_000, "row 2: a cell"),
        (read_annotations, "t.csv", "image,caption\n" + "," * 20_000, "row 2.*columns"),
        (read_annotations, "t.jsonl", json.dumps({"image": "a" * 200_000}), "line 1: 'image'"),
        (labels, "a.json", json.dumps({"labelAnnotations": [{}] * 1001}), "reply 1"),
        (read_brands, "b.txt", f"Nike\n{NAME}N", "line 2: the name"),
        (read_synonyms, "s.txt", "=".join([*LABELS, "x"]), "line 1: the rule"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_long_texts_and_lists(tmp_path, read, name, text, message):
    (tmp_path / name).write_text(text)
    refused(read, tmp_path / name, message)


@pytest.mark.parametrize(
    ("read", "name", "size", "message"),
    [
        (read_annotations, "t.csv", limits.TABLE_FILE.most + 1, "bytes"),
        (read_annotations, "t.json", limits.JSON_FILE.most + 1, "bytes"),
        (read_annotations, "t.xlsx", limits.WORKBOOK.most + 1, "bytes"),
        (read_brands, "b.txt", limits.LIST_FILE.most + 1, "bytes"),
        (read_annotations, "t.tsv", 1_000_000_000, "line 2"),
    ],
)
def test_large_files(tmp_path, read, name, size, message):
    with (tmp_path / name).open("wb") as file:
        file.write(b"caption\n")
        file.truncate(size)
    refused(read, tmp_path / name, message)


def test_too_many_lines(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"caption" + b"\n" * (limits.LINES.most + 1))
    refused(read_annotations, tmp_path / "t.csv", "lines")


def workbook(folder, ending):
    """A table of one row, with other XML in place of the end of its sheet's data."""
    book = openpyxl.Workbook()
    book.active.append(["image", "caption"])
    book.active.append(["a.jpg", "A dog"])
    book.save(folder / "plain.xlsx")
    with (
        zipfile.ZipFile(folder / "plain.xlsx") as plain,
        zipfile.ZipFile(folder / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as changed,
    ):
        for name in plain.namelist():
            changed.writestr(name, plain.read(name).replace(b"</sheetData>", ending))
    return folder / "t.xlsx"


def test_a_workbook_that_unpacks_to_far_more(tmp_path):
    path = workbook(tmp_path, b"<row/>" * 2_000_000 + b"</sheetData>")
    refused(read_annotations, path, "times its size", megabytes=5)


def test_vast_merged_ranges_and_far_cells_cost_nothing(tmp_path):
    far = b'<row r="20000"><c r="XFD20000" s="0"/></row></sheetData>'
    path = workbook(tmp_path, far + b'<mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>')
    assert [example.captions for example in read_annotations(path).examples] == [("A dog",)]
