"""Text that looks like a formula, HTML or a slot stays text, and its spacing moves no score."""

import csv
import random

import msgspec
import openpyxl
import pytest

import tfcap
from tfcap.metrics.coverage import Coverage
from tfcap.metrics.scores import Scores
from tfcap.readers.annotations import read_annotations
from tfcap.readers.results import read_results
from tfcap.reports.annotations import write_annotations
from tfcap.schema.example import Entity, Example
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import COLUMNS, Name, Result
from tfcap.tables.fields import tidy_name
from tfcap.tables.writing import write_rows

PIECES = [*"=+-@'\",;|[]\t\n \\é\u2028😀a1", "=1+1", "<PERSON>", "<b>", "&amp;", "_x000D_", "|||"]
every_format = pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])


def texts(seed):
    rng = random.Random(seed)
    while True:
        # A lone dash is an empty cell in an annotation table.
        if (text := "".join(rng.choices(PIECES, k=rng.randrange(1, 5))).strip()).strip("-"):
            yield text


def assert_no_formula(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows()
        assert {cell.data_type for row in rows for cell in row} <= {"s", "n", "inlineStr"}
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [c for row in csv.reader(file) for c in row if c.startswith(tuple("=+-@"))]


@every_format
def test_results_read_back_unchanged(tmp_path, name):
    text = texts(0)
    results = []
    for number in range(150):
        brand = tidy_name(next(text))
        results.append(
            Result(
                image=f"{next(text)}{number}.jpg",
                caption=f"{brand} {next(text)}",
                names=[Name(brand, "BRAND", "entity")],
                brand=brand,
                brands=[FoundBrand(brand, 0.5)],
            )
        )
    write_rows(map(msgspec.to_builtins, results), COLUMNS, tmp_path / name)
    assert read_results(tmp_path / name) == results
    assert_no_formula(tmp_path / name)


@every_format
def test_annotations_read_back_unchanged(tmp_path, name):
    text = texts(1)
    examples = [
        Example(
            id=f"{number}.jpg",
            image=tmp_path / f"{number}.jpg",
            captions=(next(text), next(text)),
            brand=tidy_name(next(text)),
            objects=(tidy_name(next(text)) if number else "null",),
            entities=(Entity("PERSON", tidy_name(next(text))),),
        )
        for number in range(100)
    ]
    write_annotations(examples, tmp_path / name)
    assert read_annotations(tmp_path / name).examples == examples
    assert_no_formula(tmp_path / name)


def test_the_score_table_prints_names_as_text():
    table = str(Scores({"brand_recall/=1+1 <b>\n\x1b[2J": 0.5, "cider": 1.0}, 1, "signature"))
    assert r"=1+1 <b>\n\x1b[2J" in table


@pytest.mark.parametrize("gap", ["\r\n", "\u2028", "\xa0", " ||| ", "|||"])
def test_gaps_move_no_score(gap):
    captions = ["Grace Hopper holds a can .", "a dog runs on the grass"]
    references = ["Grace Hopper with a can", "a dog on the grass"]
    coverage = Coverage([["can"], ["dog"]], [["Grace Hopper"], ["Rex"]])

    def scores(gap):
        ours, theirs = ([one.replace(" ", gap) for one in side] for side in (captions, references))
        return tfcap.score(ours, theirs, resamples=0).values, coverage.statistics(ours).tolist()

    assert scores(gap) == scores(" ")
