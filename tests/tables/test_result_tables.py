"""Results are written whole, safely, and so that they read back unchanged."""

import io
import json
import math
import random

import openpyxl
import pytest

from tfcap.errors import TfcapError
from tfcap.readers.predictions import read_predictions
from tfcap.tables.reading import read_table
from tfcap.tables.writing import check_output, write_rows

COLUMNS = ("image", "caption", "score", "names", "ratings", "error")
ROW = {
    "image": "café.jpg",
    "caption": "=1+1",
    "score": -1.5,
    "names": [{"name": "Zoë"}],
    "ratings": {},
    "error": None,
}
every_format = pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.XLSX"])


def test_csv_has_a_byte_order_mark_and_no_live_formula(tmp_path):
    write_rows([ROW], COLUMNS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffimage,caption,score,names,ratings,error\r\n"
        'café.jpg,\'=1+1,-1.5,"[{""name"": ""Zoë""}]",,\r\n'
    )


def test_workbook_holds_text_and_numbers(tmp_path):
    write_rows([ROW], COLUMNS, tmp_path / "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert tuple(cell.value for cell in header) == COLUMNS
    assert [cell.value for cell in row] == [
        "café.jpg",
        "=1+1",
        -1.5,
        '[{"name": "Zoë"}]',
        None,
        None,
    ]
    assert row[1].data_type == "s"


def test_standard_output_gets_each_row_at_once_in_utf8(monkeypatch):
    pipe = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BufferedWriter(pipe), "ascii"))

    def rows():
        yield ROW
        assert json.loads(pipe.getvalue()) == ROW
        yield {"caption": "a\u2028b", "score": math.nan, "ratings": {"fun": [math.inf]}}

    write_rows(rows(), COLUMNS, None)
    _, second = pipe.getvalue().decode().splitlines()
    expected = {**dict.fromkeys(COLUMNS), "caption": "a\u2028b", "ratings": {"fun": [None]}}
    assert json.loads(second) == expected


@every_format
def test_awkward_text_reads_back_unchanged(tmp_path, name):
    pieces = [*"=+-@'\",;|\t\n \\é\u2028😀a1", "#N/A", "_x000D_", "_x005F_", "<b>", "&amp;", "NA"]
    rng = random.Random(0)

    def text():
        return "".join(rng.choices(pieces, k=rng.randrange(6))).strip()

    captions = {f"{text()}{number}.jpg": text() for number in range(400)}
    write_rows(({"image": k, "caption": v} for k, v in captions.items()), COLUMNS, tmp_path / name)
    assert read_predictions(tmp_path / name) == captions


@every_format
def test_control_characters_and_undecodable_names(tmp_path, name):
    odd = "a\x00\x1b\udcff.jpg"
    write_rows([{"image": odd, "names": [odd]}], COLUMNS, tmp_path / name)
    (row,) = read_table(tmp_path / name, COLUMNS).rows
    assert row.text("image") == (odd if name == "out.jsonl" else r"a\u0000\u001b\udcff.jpg")
    assert row.items("names") == [odd]


@every_format
def test_a_failure_keeps_the_earlier_results(tmp_path, name):
    def failing():
        yield {"image": "new.jpg"}
        raise KeyboardInterrupt

    write_rows([], COLUMNS, tmp_path / name)
    write_rows([ROW], COLUMNS, tmp_path / name)
    with pytest.raises(KeyboardInterrupt):
        write_rows(failing(), COLUMNS, tmp_path / name)
    assert read_predictions(tmp_path / name) == {"café.jpg": "=1+1"}
    assert {path.name for path in tmp_path.iterdir()} == {name, f".{name}.digest"}


def test_an_unknown_extension_is_refused_before_any_work(tmp_path):
    rows = iter([ROW])
    with pytest.raises(TfcapError, match=r"\.jsonl, \.csv, \.xlsx"):
        write_rows(rows, COLUMNS, tmp_path / "out.txt")
    assert list(rows) == [ROW]


@pytest.mark.parametrize("content", [b"image,caption\na.jpg,Mine\n", b"\xff\x00\xfe not a table"])
def test_other_files_are_never_overwritten(tmp_path, content):
    (tmp_path / "mine.csv").write_bytes(content)
    with pytest.raises(TfcapError, match=r"mine\.csv is not as tfcap left it"):
        write_rows([ROW], COLUMNS, tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_bytes() == content


def test_a_folder_is_no_output(tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(TfcapError, match="already exists"):
        check_output(tmp_path / "out.csv", overwrite=True)


def test_a_cell_that_a_workbook_would_cut_short_is_refused(tmp_path):
    with pytest.raises(TfcapError, match="32,767 characters"):
        write_rows([{"caption": "x" * 32_768}], ["caption"], tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
