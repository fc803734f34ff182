"""Object and entity coverage, and the share of names spelt."""

import math
import unicodedata

import pytest

from tfcap.evaluation.measure import Options, measure_pairs
from tfcap.evaluation.score import score
from tfcap.metrics.coverage import Coverage, coverage
from tfcap.metrics.scoring import measure
from tfcap.schema.example import Entity, Example
from tfcap.schema.outputs import Output

KEYS = {"object_coverage", "entity_coverage", "names_spelt"}
NAMES = ["M&M's", "Q&Q", "s.Oliver", "Levi's", "Dr. Martens", "Apple Inc", "Plan B", "L’Oréal"]
NAMES += ["Weißenfels", "İstanbul", "Москва", "Οδυσσέας", "القاهرة", "दिल्ली", "சென்னை", "서울"]
NAMES += ["東京タワー", "กรุงเทพ", "𞤀𞤣𞤤𞤢𞤥", "7 For All Mankind"]


def values(captions, objects, names):
    return measure([Coverage(objects, names)], [captions], resamples=0).values


def test_both_scores_are_over_sets_of_tokens():
    caption = "Eric Clapton plays a guitar on a stage."
    found = coverage(caption, ["Guitar", "bass guitar", "stage"], ["Eric Clapton", "Eric Idle"])
    assert found == pytest.approx((2 / 7, 2 / 3))


@pytest.mark.parametrize(
    ("caption", "objects", "names", "expected"),
    [
        ("a dog", ["dog"], [], (0.5, math.nan)),
        ("a dog", [], ["Rex"], (math.nan, 0)),
        ("a dog", ["cat"], ["..."], (0, math.nan)),
        ("", ["dog"], ["Rex"], (math.nan, 0)),
        (" . ", ["dog"], [], (math.nan, math.nan)),
    ],
)
def test_what_is_undefined_is_nan(caption, objects, names, expected):
    assert coverage(caption, objects, names) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("frame", ["{} on a sign", "A sign of {}.", 'A sign, "{}", in red'])
def test_any_name_is_covered_wherever_it_stands(name, frame):
    for spelling in (name, name.lower(), name.upper(), unicodedata.normalize("NFD", name)):
        assert coverage(frame.format(spelling), [], [name])[1] == 1, spelling
    assert coverage(frame.format("nothing"), [], [name])[1] == 0
    assert values([frame.format(name)], [[]], [[name]])["names_spelt"] == 1


def test_an_ampersand_is_no_part_of_a_name_on_its_own():
    assert coverage("black & white, size M", [], ["H&M"])[1] == 0


def test_scripts_without_spaces_are_counted_in_characters():
    assert coverage("東京の夜景", ["夜景"], ["東京", "大阪"]) == (2 / 5, 2 / 4)
    assert coverage("Nikeの靴", [], ["Nike"])[1] == 1


def test_means_leave_out_the_undefined_and_names_are_pooled():
    found = values(
        ["a dog", "Rex and tom", "", "Ann"],
        [["dog"], [], ["cat"], ["hat"]],
        [[], ["Rex", "Tom", "Bo", "Al"], [], ["Ann"]],
    )
    assert found == {"object_coverage": 0.25, "entity_coverage": 0.75, "names_spelt": 2 / 5}


@pytest.mark.parametrize(
    ("caption", "names", "share"),
    [
        ("A NIKE shoe", ["Nike"], 0),
        ("Two Nikes", ["Nike"], 0),
        ("Hopper, Grace", ["Grace Hopper"], 0),
        ("NIKE: Nike's shoe", ["Nike"], 1),
        ("Grace Hopper", ["Grace Hopper", "Hopper"], 1),
        ("Paris and Paris", ["Paris", "Paris", "Rome"], 0.5),
    ],
)
def test_a_name_is_spelt_only_whole_and_exactly(caption, names, share):
    assert values([caption], [[]], [names])["names_spelt"] == share


def test_only_the_labels_that_the_examples_have_are_reported():
    def keys(**labels):
        pairs = [(Example("1", captions=("a dog",), **labels), Output("a dog"))]
        return KEYS & measure_pairs(pairs, Options()).values.keys()

    assert keys() == set()
    assert keys(objects=("dog",)) == {"object_coverage"}
    assert keys(entities=(Entity("PET", "Rex"),)) == {"entity_coverage", "names_spelt"}


def test_score_gives_intervals_paired_tests_and_rows(tmp_path):
    table = tmp_path / "references.csv"
    rows = [f"{i}.jpg,A Q&Q watch,watch; strap,BRAND:Q&Q" for i in range(20)]
    table.write_text("\n".join(["image,caption,objects,entities", *rows, "20.jpg,A cat,,"]))
    ours = {f"{i}.jpg": "Q&Q watch" if i % 4 else "a strap" for i in range(21)}
    scores = score(ours, table, baseline=dict.fromkeys(ours, "a red thing"))

    assert [scores.values[key] for key in sorted(KEYS)] == [0.75, 0.75, 0.5]
    assert scores.intervals["names_spelt"].low < 0.75 < scores.intervals["names_spelt"].high
    assert all(scores.comparisons[key].p < 0.01 for key in KEYS)
    assert scores.images == 21
    for title in ("Object coverage", "Entity coverage", "Names spelt"):
        assert title in str(scores)
