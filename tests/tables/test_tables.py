"""A table as people save or type it reads like a clean one, or is refused with the cause."""

import datetime
import subprocess
import sys

import openpyxl
import pytest

from tfcap.errors import TfcapError
from tfcap.tables.reading import read_table

KNOWN = ("image", "caption")
CLEAN = 'image,caption\na.jpg,"A café, closed"\nb.jpg,A dog\n'
ROWS = [("a.jpg", "A café, closed"), ("b.jpg", "A dog")]


def pairs(path):
    return [(row.key("image"), row.text("caption")) for row in read_table(path, KNOWN).rows]


def saved(folder, data, name="table.csv"):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


def workbook(folder, *sheets, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"sheet{number}")
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


FORMS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": "image\tcaption\r\na.jpg\tA café, closed\r\nb.jpg\tA dog".encode(
        "utf-16"
    ),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": "image;caption\na.jpg;A café, closed\nb.jpg;A dog\n",
    "separator line": "sep=|\nimage|caption\na.jpg|A café, closed\nb.jpg|A dog\n",
    "spaces and case": ' Image , "CAPTION"\na.jpg , "A café, closed"\n b.jpg, A dog \n',
    "title rows": "Spring campaign; draft\nImage,all\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "index column": ',image,caption\n0,a.jpg,"A café, closed"\n1,b.jpg,A dog\n',
    "trailing separators": 'image,caption\na.jpg,"A café, closed",\nb.jpg,A dog,\n',
    "joined files": CLEAN.replace("b.jpg", "image,caption\nb.jpg"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(tmp_path, form):
    assert pairs(saved(tmp_path, FORMS[form])) == ROWS


def test_json_lines_break_only_at_line_feeds(tmp_path):
    text = '{"Image": 7.0, "caption": "a\u2028b"}\r\n\r\n{"image": "8", "caption": NaN}'
    assert pairs(saved(tmp_path, text, "table.jsonl")) == [("7", "a\u2028b"), ("8", "")]


def test_one_column_keeps_its_commas(tmp_path):
    path = saved(tmp_path, 'caption\nA dog, wet; cold\n"A cat, dry"\n')
    assert pairs(path) == [("", "A dog, wet; cold"), ("", "A cat, dry")]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", CLEAN.encode("cp1252"), "line 2: the text is neither UTF-8"),
        ("t.csv", 'image,caption\na.jpg,"A dog\nb.jpg,A cat\n', "row 2: a quote is unclosed"),
        ("t.csv", "image,caption\na.jpg,A dog, wet\n", "row 2: 3 cells"),
        ("t.csv", "image,caption,brand\na.jpg,A,\nb.jpg,A dog, wet,\n", "row 3: 4 cells"),
        ("t.csv", "image,caption,Caption\na.jpg,A,B\n", "2 columns are called 'caption'"),
        ("t.csv", 'a.jpg,"A dog\n', "no known column.*a.jpg"),
        ("t.csv", "\n\n", "is empty"),
        ("t.csv", "image,caption\n1.23457E+11,A dog\n", "row 2.*has rounded"),
        ("t.jsonl", '{"image": "a"}\n{"image": \n', "line 2, column 10: malformed JSON"),
        ("t.jsonl", '{"image": "a", "image": "b"}', "line 1: repeated keys: image"),
        ("t.jsonl", '{"caption": ["a", "b"]}', "line 1: 'caption' holds.*own row"),
        ("t.jsonl", '"a.jpg"', "line 1.*not a JSON object"),
        ("t.json", "[" * 100_000, "malformed JSON"),
        ("t.xlsx", CLEAN, "not a readable workbook"),
        ("t.xls", CLEAN, r"Save it as \.xlsx"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, data, message):
    with pytest.raises(TfcapError, match=f"{name}.*{message}"):
        pairs(saved(tmp_path, data, name))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(TfcapError, match=r"absent\.csv does not exist"):
        pairs(tmp_path / "absent.csv")
    with pytest.raises(TfcapError, match="cannot be read"):
        pairs(tmp_path)


def test_workbook_with_notes_title_numbers_and_merged_cells(tmp_path):
    notes = [["image", "Where the photo is"]]
    table = [["Spring"], [], ["Image", "Caption"], [285.0, "A dog", "=1/0"], [None, 1984]]
    path = workbook(tmp_path, notes, table, merge="A4:A5")
    assert pairs(path) == [("285", "A dog"), ("285", "1984")]


def test_tables_on_two_sheets_are_refused(tmp_path):
    with pytest.raises(TfcapError, match="several sheets: sheet0, sheet1"):
        pairs(workbook(tmp_path, [KNOWN, ROWS[0]], [KNOWN, ROWS[1]]))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (1234567890123450000, "has rounded"),
        (datetime.date(2024, 3, 1), "into a date"),
        ("#REF!", "spreadsheet error #REF!"),
        ("=B2", "no saved result"),
    ],
)
def test_damaged_workbook_cells_are_refused(tmp_path, value, message):
    with pytest.raises(TfcapError, match=f"row 2: 'image'.*{message}"):
        pairs(workbook(tmp_path, [KNOWN, [value, "A dog"]]))


def test_readers_import_nothing_slow():
    code = (
        "import sys, tfcap.readers.annotations, tfcap.readers.predictions, tfcap.tables.writing\n"
        "print({'openpyxl', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
