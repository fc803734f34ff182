import pytest

from tests.spacy_support import hide_model, needs_model, triple
from tfcap.errors import TfcapError
from tfcap.metrics.scoring import score_captions
from tfcap.metrics.spo import Spo, best_match, match
from tfcap.readers.synonyms import read_synonyms
from tfcap.schema.example import Triple


def accuracies(predictions, references, prefix="spo", **options):
    values = score_captions(predictions, references, extra=[Spo(**options)]).values
    return [values[f"{prefix}_a{n}"] for n in range(8)]


@pytest.mark.parametrize(
    ("caption", "reference", "index"),
    [
        ("cat eat fish", "man hold can", 0),
        ("cat eat can", "man hold can", 1),
        ("man eat fish", "man hold can", 2),
        ("man eat can", "man hold can", 3),
        ("cat hold fish", "man hold can", 4),
        ("cat hold can", "man hold can", 5),
        ("man hold fish", "man hold can", 6),
        ("man hold can", "man hold can", 7),
        ("can hold man", "man hold can", 4),
        ("room - wall", "room - wall", 7),
        ("room - sink", "room - wall", 2),
        ("room have wall", "room - wall", 3),
        ("cat - bed", "room - wall", 0),
        ("- - -", "room - -", 0),
        ("- - -", "- - -", 0),
    ],
)
def test_a_match_is_the_papers_index(caption, reference, index):
    assert match(triple(caption), triple(reference), {}) == index


@pytest.mark.parametrize(
    ("references", "index"),
    [
        (["man eat fish", "cat hold fish", "cat eat can"], 4),  # Parts are never pooled.
        (["man eat fish", "cat eat can"], 2),
        (["cat hold fish", "man eat can"], 3),
        (["man eat can", "cat hold can", "man hold fish"], 6),
    ],
)
def test_the_best_reference_has_most_parts_and_then_the_higher_index(references, index):
    for order in (references, references[::-1]):
        assert best_match([triple("man hold can")], list(map(triple, order)), {}) == index


@needs_model
def test_accuracies_by_hand():
    predictions = ["a man holds a can", "a man holds a cup", "a cat eats a can", "", "a dog"]
    references = [["a man is holding a can", "a bird"]] * 4 + [["..."]]
    # spo, sp, o and nothing. The last image has no reference triple, and does not count.
    assert accuracies(predictions, references) == [n / 4 for n in (1, 2, 2, 1, 2, 1, 2, 1)]


@needs_model
def test_a_written_triple_replaces_the_parsed_one():
    references = [["a cat eats fish", "a dog chews a bone"]] * 3
    given = [(Triple("Hands", "holding", "Cans"), None)] * 3
    predictions = ["a hand holds a can", "a dog chews a bone", "a cat eats fish"]
    assert accuracies(predictions, references, reference_triples=given) == [1 / 3] + [2 / 3] * 7


@needs_model
@pytest.mark.parametrize(
    ("caption", "reference", "whole"),
    [
        ("a guy reads an ad", "a man reads an advertisement", 1),
        ("a man reads an advertisement", "a man reads an ad", 1),
        ("a man reads an ad", "a guy reads an ad", 0),
        ("a man reads an ad", "a boy reads an ad", 0),
        ("a person reads an ad", "a boy reads an ad", 1),
        ("a man is drinking coke", "a man is drinking coca cola", 1),
        ("a man is sipping coke", "a man is drinking coke", 0),
    ],
)
def test_synonyms(tmp_path, caption, reference, whole):
    path = tmp_path / "synonyms.txt"
    path.write_text(
        "ads = advertisement\nmen, boy -> guy\nguy -> people\nsip = drink\nCoke = Coca-Cola"
    )
    options = {"synonyms": read_synonyms(path), "names": ["Coca Cola", "Coke"]}
    assert accuracies([caption], [[reference]], **options)[7] == whole


@needs_model
def test_the_best_of_three_beams_is_the_systems_alone():
    right, half, wrong = "a man holds a can", "a man holds a cup", "a cat eats fish"
    beams = [[wrong, half, right], [wrong, half, wrong, right]]
    references = [[right]] * 2
    best = accuracies([wrong] * 2, references, "spo_best_of_3", beams=beams)
    assert best == [0, 0.5, 1, 0.5, 1, 0.5, 1, 0.5]

    scores = score_captions([wrong] * 2, references, baseline=[half] * 2, extra=[Spo(beams=beams)])
    assert scores.comparisons["spo_a6"].difference == -1
    assert "spo_best_of_3_a6" in scores.intervals
    assert "spo_best_of_3_a6" not in scores.comparisons
    assert "spo_best_of_3_a6" not in score_captions([half] * 2, references, extra=[Spo()]).values


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beams": []}, "beams must have one list for each"),
        ({"beams": ["a cat"]}, "beams must have one list for each"),
        ({"reference_triples": [[None, None]]}, "2 reference triples for 1 captions"),
    ],
)
def test_lists_that_do_not_line_up_are_refused(options, message):
    with pytest.raises(TfcapError, match=message):
        accuracies(["a cat"], [["a cat"]], **options)


def test_without_the_model_the_other_scores_still_come(monkeypatch):
    hide_model(monkeypatch)
    scores = score_captions(["a cat"], [["a cat"]], extra=[Spo()])
    assert scores.rouge_l == 1 and "spo_a0" not in scores.values
    assert "python -m spacy download" in scores.notes[0]


def test_a_synonym_file(tmp_path):
    path = tmp_path / "synonyms.txt"
    path.write_text(
        "# Ours\n\nPack = box, carton  # all three\nman, boy → guy -> person\n", encoding="utf-8"
    )
    assert read_synonyms(path) == {
        "pack": {"box", "carton"},
        "box": {"pack", "carton"},
        "carton": {"pack", "box"},
        "man": {"guy"},
        "boy": {"guy"},
        "guy": {"person"},
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ad, advert", "line 2: .* neither"),
        ("ad = advert -> sign", "line 2: .* both"),
        ("man ->", "line 2: a word is missing"),
        ("hot dog = sausage", "line 2: 'hot dog' is not one word"),
        ("man=>guy", "line 2: '>guy' is not a word"),
        ("", "holds no synonyms"),
    ],
)
def test_a_bad_synonym_file(tmp_path, line, message):
    path = tmp_path / "synonyms.txt"
    path.write_text(f"# Ours\n{line}\n")
    with pytest.raises(TfcapError, match=f"synonyms.txt,? {message}"):
        read_synonyms(path)
