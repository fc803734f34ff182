import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import tool
from tfcap.errors import TfcapError
from tools.pictures import figures, sets, sheets, verdicts
from tools.pictures.sets import Picture
from tools.pictures.systems import Answer, System
from tools.pictures.verdicts import PARTLY, RIGHT, WRONG


def system(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return System(path)


@pytest.fixture
def root(tmp_path):
    """Two Wikipedia pictures in each half, and 40 of each branded kind, none of them drawn."""
    (tmp_path / "pictures/wikipedia").mkdir(parents=True)
    halves = ("val", "test")
    for number in range(4):
        Image.new("RGB", (60, 40), "blue").save(tmp_path / f"pictures/wikipedia/{number}.jpg")
    listed = {
        "wikipedia": [f"wikipedia/{n}.jpg,{halves[n % 2]}" for n in range(4)],
        "branded": [
            f"branded/{kind}_{n}.jpg,{halves[n % 2]}"
            for kind in ("fashion", "carton")
            for n in range(80)
        ],
    }
    for name, rows in listed.items():
        (tmp_path / f"pictures/{name}.csv").write_text("\n".join(["image,split", *rows]))
    return tmp_path


@pytest.mark.parametrize(
    ("caption", "true_names", "named"),
    [
        ("A Shark.", ["tiger shark"], True),
        ("A tiger.", ["tiger shark"], False),
        ("A cab", ["taxi", "cab"], True),
        ("A cabin", ["taxi", "cab"], False),
        ("Two butterflies", ["sulphur butterfly"], True),
        ("Wolves in snow", ["timber wolf"], True),
        ("Some geese", ["goose"], True),
        ("One binocular", ["binoculars"], True),
        ("A hen's nest", ["hen"], True),
        ("A dog's bowl", ["potter's"], False),
        ("", ["hen"], False),
    ],
)
def test_a_thing_is_named_by_the_last_word_of_a_true_name(caption, true_names, named):
    assert figures.names_thing(caption, true_names) is named


def test_a_share_has_wilsons_interval():
    assert figures.share([True] * 2 + [False] * 8) == pytest.approx((0.2, 0.0567, 0.5098, 10), 1e-3)


def test_a_mean_has_the_interval_of_its_standard_error():
    # 400 values that deviate by 1 have a standard error of 0.05.
    found = figures.mean(np.array([0.0, 2.0] * 200))
    assert found == pytest.approx((1, 0.902, 1.098, 400), abs=0.015)


def test_cider_is_ten_for_a_copy_and_nothing_without_a_shared_word():
    answers = {
        Picture("a", Path(), ("one red bus parked",)): Answer("One red bus parked."),
        Picture("b", Path(), ("two cats lie asleep",)): Answer("A map"),
    }
    assert figures.cider(answers) == pytest.approx((5, 0, 10, 2))


def test_figures_by_looking():
    rows = [
        (Answer("a", 0.9, False), RIGHT),
        (Answer("b", 0.5, False), RIGHT),
        (Answer("c", 0.3, True), RIGHT),
        (Answer("d", 0.0, False), PARTLY),
        (Answer("e", 0.5, False), WRONG),
        (Answer("f", 0.1, True), WRONG),
        (Answer("g", 0.7, False), None),
        (Answer("", None, True), None),
    ]
    answers = {Picture(str(n), Path()): answer for n, (answer, _) in enumerate(rows)}
    known = {(str(n), one.caption): verdict for n, (one, verdict) in enumerate(rows) if verdict}
    found = figures.by_looking(answers, known | {("0", "g"): RIGHT})
    assert {title: one.value for title, one in found.items()} == {
        "lack a verdict": 1 / 8,
        RIGHT: 3 / 7,
        PARTLY: 1 / 7,
        WRONG: 3 / 7,
        "AUC of confidence": (2 + 1.5 + 1) / 6,
        "wholly wrong without review": 1 / 4,
    }
    assert found["AUC of confidence"].low < 0.75 < found["AUC of confidence"].high
    assert figures.review(answers)["need review"].value == 3 / 8


def test_the_judged_set_is_wikipedia_and_thirty_of_each_kind_in_any_row_order(root):
    judged = sets.read(root, "judged", "test")
    assert [one.key for one in judged[:2]] == [f"pictures/wikipedia/{n}.jpg" for n in (1, 3)]
    assert [one.path.name[:6] for one in judged[2:]] == ["fashio"] * 30 + ["carton"] * 30
    assert not set(judged) & set(sets.read(root, "judged", "val"))
    header, *rows = (root / "pictures/branded.csv").read_text().splitlines()
    (root / "pictures/branded.csv").write_text("\n".join([header, *reversed(rows)]))
    assert sets.read(root, "judged", "test") == judged


def test_rows_are_found_by_folder_and_name(root):
    first, _ = pictures = sets.read(root, "wikipedia", "val")
    own = {"image": "/other/wikipedia/0.jpg", "caption": "A\nmap", "confidence": 0, "review": []}
    other = {"image": "objects/2.jpg", "caption": "A hen"}
    assert system(root / "a.jsonl", own, other).answers(pictures) == {
        first: Answer("A map", 0, False)
    }
    with pytest.raises(TfcapError, match="has a row already"):
        system(root / "b.jsonl", own, own)


def test_sheets_hold_each_new_caption_once_whichever_system_wrote_it(root):
    pictures = sets.read(root, "wikipedia", "val")
    systems = [
        system(
            root / f"{n}.jsonl",
            {"image": "wikipedia/0.jpg", "caption": caption},
            {"image": "wikipedia/2.jpg", "caption": "Judged"},
        )
        for n, caption in enumerate(["A map", "A sky", "A map"])
    ]
    drawn = []
    for name, order in (("one", systems), ("two", systems[1:])):
        new = sheets.unjudged(pictures, order, {("pictures/wikipedia/2.jpg", "Judged")})
        drawn += [sheet.read_bytes() for sheet in sheets.draw(new, root / name)]
    assert len(drawn) == 2 and drawn[0] == drawn[1]
    codes = sheets.read_codes(root / "one")
    assert list(codes) == ["1a", "1b"]
    assert sorted(codes.values()) == [(pictures[0].key, "A map"), (pictures[0].key, "A sky")]
    with pytest.raises(TfcapError, match="new folder"):
        sheets.draw(new, root / "one")


def test_verdicts_are_stored_as_model_labelled_and_can_be_corrected(tmp_path):
    codes = {"1a": ("x.jpg", '=A "café", open'), "1b": ("x.jpg", "A map")}
    given, store = tmp_path / "given.txt", tmp_path / "verdicts.csv"
    for text in ("1a r\n\n1B W  # a chart\n", "1b p"):
        given.write_text(text)
        verdicts.add(store, verdicts.parse(given, codes))
    assert verdicts.read(store) == {codes["1a"]: RIGHT, codes["1b"]: PARTLY}
    rows = csv.DictReader(store.read_text("utf-8").splitlines())
    assert [row["source"] for row in rows] == ["model-labelled"] * 2


@pytest.mark.parametrize("line", ["2a r", "1a x", "1a", "1a w"])
def test_a_bad_verdict_is_refused_by_its_line(tmp_path, line):
    (given := tmp_path / "given.txt").write_text(f"1a r\n{line}")
    with pytest.raises(TfcapError, match="line 2"):
        verdicts.parse(given, {"1a": ("x.jpg", "A map")})


def test_the_command_draws_stores_and_scores(root):
    def run(*arguments):
        common = [f"--data_root={root}", f"--verdicts={root}/v.csv", f"--sheets={root}/round"]
        result = tool("pictures", *arguments, *common, "--sets=judged")
        assert result.returncode == 0, result.stderr
        return result.stdout

    system(root / "a.jsonl", *({"image": f"wikipedia/{n}.jpg", "caption": "Blue"} for n in (0, 2)))
    assert run("sheets", root / "a.jsonl").strip().endswith("sheet_01.png")
    (root / "given.txt").write_text("1a r\n2a w")
    run("store", root / "given.txt")
    rows = map(json.loads, run("score", root / "a.jsonl", "--json").splitlines())
    values = {row["figure"]: row["value"] for row in rows}
    assert values == {"lack a verdict": 0, RIGHT: 0.5, PARTLY: 0, WRONG: 0.5}
