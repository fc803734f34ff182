"""Correcting brands in a workbook, in a CSV and through the report's saved file."""

import json

import openpyxl
import pytest

from tests.report_support import branded, save
from tfcap.errors import TfcapError
from tfcap.readers import corrections
from tfcap.readers.corrections import Corrected
from tfcap.readers.predictions import read_predictions
from tfcap.readers.results import read_results
from tfcap.schema.outputs import FoundBrand, Rating
from tfcap.schema.results import Name, Result
from tfcap.text.unbranding import without

BOX = (0.1, 0.2, 0.5, 0.4)
TWO = Result(
    "june/a b.jpg",
    "A Nike shoe in Oslo.",
    names=[Name("Oslo", "PLACE", "entity"), Name("Nike", "BRAND", "brands")],
    brand="Nike",
    brands=[FoundBrand("Nike", 0.9, BOX), FoundBrand("Puma", 0.6, BOX)],
    ratings={"fun": Rating(2.5, {1: 0.25, 2: 0.0, 3: 0.75}, {1: "dull", 3: "great"})},
    review=["Unsure of Puma", "A sidecar is damaged; mend it"],
)
GIVEN = Result("c.jpg", "A Fanta can.", names=[Name("Fanta", "BRAND", "labels")])
ROWS = [TWO, branded("b.jpg", "HP"), GIVEN, Result("d.jpg", error="the file is empty")]


def edited(folder, change=lambda book: None, **cells):
    book = openpyxl.load_workbook(save(folder / "r.xlsx", ROWS))
    for heading, cell in zip(*book["results"][1:2], strict=True):
        cell.value = cells.get(heading.value, cell.value)
    change(book)
    book.save(folder / "r.xlsx")
    first, *others = read_results(folder / "r.xlsx")
    assert others == ROWS[1:]
    return first


def test_the_workbook_is_plain_and_loses_nothing(tmp_path):
    assert edited(tmp_path) == TWO
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    texts = [str(cell) for sheet in book for row in sheet.values for cell in row]
    assert not any(mark in text for text in texts for mark in "[{")
    results = book["results"]
    assert (results["A2"].hyperlink.target.endswith("june/a%20b.jpg"), results["A5"].hyperlink) == (
        True,
        None,
    )
    assert results.auto_filter.ref == "A1:M5" and results.column_dimensions["B"].width > 50
    assert [row[:5] for row in book["brands"].values][1:] == [
        ("june/a b.jpg", "Nike", "leading", 0.9, 0.2),
        ("june/a b.jpg", "Puma", "background", 0.6, 0.2),
        ("b.jpg", "HP", "leading", 0.9, None),
        ("c.jpg", "Fanta", "given", None, None),
    ]
    assert read_predictions(tmp_path / "r.xlsx")["b.jpg"] == ROWS[1].caption


@pytest.mark.parametrize(
    ("cells", "brands"),
    [
        ({"brands": "Nike"}, ["Nike"]),
        ({"brands": "puma;nike"}, ["Puma", "Nike"]),
        ({"brands": None}, []),
        ({"checked": "x"}, ["Nike", "Puma"]),
        ({"brand": "hp"}, ["HP"]),
        ({"brand": "Nike; Puma"}, ["Nike", "Puma"]),
        ({"brand": "HP, puma"}, ["HP", "Puma"]),
        ({"brand": "Ben & Jerry's"}, ["Ben & Jerry's"]),
        ({"brand": "HP", "brands": "Puma"}, ["HP", "Puma"]),
        *(({"brand": one}, []) for one in ("n/a", "No brand", "none", "-", "(None)", None)),
    ],
)
def test_cells_correct_the_brands_and_the_caption_follows(tmp_path, cells, brands):
    row = edited(tmp_path, **cells)
    assert isinstance(row, Corrected) and row.all_brands == brands
    assert row.caption == ("A Nike shoe in Oslo." if "Nike" in brands else "A shoe in Oslo.")
    assert row.review == TWO.review[1:] and row.ratings == TWO.ratings


def test_the_sheet_of_brands_may_be_edited_sorted_or_left_behind(tmp_path):
    def rename(book):
        book["brands"]["B3"] = "hp"

    def swap(book):
        for upper, lower in zip(*book["brands"][2:3], strict=True):
            upper.value, lower.value = lower.value, upper.value

    changes = {
        lambda book: book["brands"].delete_rows(3): ["Nike"],
        rename: ["Nike", "HP"],
    }
    for number, (change, brands) in enumerate(changes.items()):
        assert edited(tmp_path / str(number), change).all_brands == brands
    assert edited(tmp_path, swap) == TWO
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    del book["brands"], book["names"], book["ratings"]
    book.save(tmp_path / "r.xlsx")
    rows = read_results(tmp_path / "r.xlsx")
    assert [one.all_brands for one in rows] == [one.all_brands for one in ROWS]
    assert not any(isinstance(one, Corrected) for one in rows[:2])


def test_a_workbook_with_json_cells_still_opens_and_takes_plain_ones(tmp_path):
    found = json.dumps([{"name": "HP", "confidence": 0.7}, {"name": "Puma", "confidence": 0.6}])
    book = openpyxl.Workbook()
    book.active.title = "results"
    book.active.append(["image", "caption", "names", "brand", "brands"])
    for cells in (["HP", found], ["HP", "HP"], ["puma", found]):
        book.active.append(["a.jpg", "A", None, *cells])
    book.save(tmp_path / "r.xlsx")
    first, *others = read_results(tmp_path / "r.xlsx")
    assert first.brands == [FoundBrand("HP", 0.7), FoundBrand("Puma", 0.6)]
    assert [one.all_brands for one in others] == [["HP"], ["Puma"]]


def test_saved_files_apply_in_order_and_must_be_for_these_results(tmp_path):
    def saved(name, result, *brands):
        photos = [{"photo": corrections.key_of(result), "image": result.image, "brands": brands}]
        (tmp_path / name).write_text(json.dumps({"format": corrections.FORMAT, "photos": photos}))
        return tmp_path / name

    results = save(tmp_path / "r.csv", ROWS)
    files = [saved("1.json", TWO), saved("2.json", GIVEN), saved("3.json", TWO, "puma", "nike")]
    first, _, third, _ = read_results(results, files)
    assert (first.brands[0], first.caption) == (FoundBrand("Puma", 1.0, BOX), TWO.caption)
    assert (third.caption, third.all_brands) == ("A can.", [])
    with pytest.raises(TfcapError, match="corrects other photos"):
        read_results(results, [saved("4.json", Result("z.jpg"))])


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A motorcycle in a garage, with the Nike logo.", "A motorcycle in a garage."),
        ("A man with Nike branding on a bench.", "A man on a bench."),
        ("An Arla carton of milk.", "A carton of milk."),
        ("A Nike orange cap.", "An orange cap."),
        ("An Arla logo.", "A logo."),
        ("Nike shoes on a floor.", "Shoes on a floor."),
        ("A hand holding an Arla in a shop.", "A hand holding a product in a shop."),
        ("A carton of Arla milk by Nike.", "A carton of milk."),
        ("A pair of Nike and Puma shoes.", "A pair of Puma shoes."),
        ("A pair of Puma and Nike shoes.", "A pair of Puma shoes."),
        ("A Nikel coin.", "A Nikel coin."),
    ],
)
def test_a_caption_reads_well_without_its_brand(caption, expected):
    assert without(caption, ["Nike", "Arla"]) == expected
