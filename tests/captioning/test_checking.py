"""Concepts in slots, people who are not there, and the confidence."""

import random
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import skimage
import tensorflow as tf
from PIL import Image

import tfcap
from tests import support
from tfcap.captioning import checking
from tfcap.captioning.entities import Entities
from tfcap.captioning.tokenizer import tokenizer_of
from tfcap.decoding.nouns import inflected
from tfcap.decoding.sentences import detokenize
from tfcap.readers.results import read_results
from tfcap.records.batches import padded
from tfcap.text import things
from tfcap.text.vocabulary import Vocabulary

PICTURES = Path(skimage.__file__).parent / "data"
HOPPER = Path(matplotlib.get_data_path(), "sample_data/grace_hopper.jpg")
WORDS = ["a", "an", "the", "two", "of", "red", "in", "near"]
TYPES = [things.THING, "BRAND", "PLACE", "PERSON", "PEOPLE"]
VOCABULARY = Vocabulary().grown([" ".join(WORDS)], [], 1, 99).typed(TYPES, with_slots=True)
TOKENIZER = tokenizer_of(VOCABULARY)


def sentence(words, name="Acme", noun=("ox", "oxen")):
    """A type stands for the name, and `N` for the noun."""
    ids = VOCABULARY.word_ids | dict(TOKENIZER.slots) | {"N": TOKENIZER.slots[things.THING]}
    marks = [[[2 if word == "N" else int(word in TYPES) for word in words]]]
    ids, names = tf.constant([[[ids[word] for word in words]]]), tf.constant([[name, noun[0]]])
    forms = inflected(ids, tf.constant(marks), names, tf.constant([noun[1]]), TOKENIZER)
    return detokenize(ids, TOKENIZER, *forms).numpy().item().decode()


@pytest.mark.parametrize(
    ("words", "name", "expected"),
    [
        ("a N", "", "An ox"),
        ("N near a red", "", "Oxen near a red"),
        ("two red N", "", "Two red oxen"),
        ("a BRAND N", "Acme", "An Acme ox"),
        ("a N in PLACE", "Merritt Parkway", "An ox on the Merritt Parkway"),
        ("a N in PLACE", "Baker Street", "An ox on Baker Street"),
    ],
)
def test_a_noun_takes_its_number_article_and_capital(words, name, expected):
    assert sentence(words.split(), name) == expected


def test_the_graph_counts_as_the_training_texts_do():
    chance = random.Random(0)
    for _ in range(25):
        before, after = (chance.choices(WORDS, k=chance.randint(1, 4)) for _ in range(2))
        assert ("oxen" in sentence([*before, "N", *after])) == things.is_plural(before)


def test_where_nobody_is_shown_offered_people_go_and_required_ones_become_plain_names():
    labels = padded([["PERSON:Ada", "PLACE:Oslo", "actor:Hedy"]] * 4)
    required = np.array([[False] * 3, [True] * 3] * 2)
    entities = Entities.of({"entity_labels": labels, "required": required}, TOKENIZER)
    fitted, misfit = entities.without_people(tf.constant([True, True, False, False]), TOKENIZER)
    assert fitted.names.numpy()[:, 0].tolist() == [b"", *[b"Ada and Hedy"] * 3]
    assert fitted.types.numpy()[1:, 0].tolist() == [b"NAME", b"PEOPLE", b"PEOPLE"]
    assert fitted.carriers.numpy().tolist() == [[-1, 1, -1], *[[0, 1, 0]] * 3]
    assert misfit.numpy().tolist() == [False, True, False, False]


@pytest.fixture(scope="module")
def captioner():
    return tfcap.load("starter", precision="float32")


@pytest.mark.pretrained
def test_the_starter_names_what_coco_lacks(captioner):
    blank = Image.new("RGB", (300, 200))
    results = captioner.caption([PICTURES / "rocket.jpg", PICTURES / "coins.png", blank])
    for word, result in zip(("rocket", "coin", "black"), results, strict=True):
        assert word in result.caption.lower() and 0 < result.confidence < 1 and result.names == []


@pytest.mark.pretrained
def test_a_uniform_does_not_bring_the_butterfly_called_admiral(captioner):
    (result,) = captioner.caption(HOPPER)
    assert "admiral" not in result.caption and "butterfly" not in result.caption


@pytest.mark.pretrained
def test_an_offered_person_is_named_only_where_someone_is_shown(captioner, tmp_path):
    photos = [PICTURES / "coffee.png", PICTURES / "astronaut.png"]
    table = tmp_path / "names.csv"
    table.write_text("image,entities\n" + "".join(f"{one},PERSON:Ada\n" for one in photos))
    results = captioner.caption(photos, labels=table)
    assert [("Ada" in one.caption, len(one.names)) for one in results] == [(False, 0), (True, 1)]


@pytest.mark.pretrained
def test_a_required_person_stays_in_a_photo_of_nobody_and_the_command_says_so(tmp_path):
    output = tmp_path / "results.csv"
    done = support.run(
        "caption",
        PICTURES / "coffee.png",
        "--model=starter",
        "--entity=PER:Ada",
        f"--output={output}",
    )
    (row,) = read_results(output)
    assert row.caption.endswith(", featuring Ada.") and row.names[0].type == "PER"
    assert checking.NOBODY in row.review and 0 < row.confidence < 1
    assert "1 row needs a look" in done.stderr


@pytest.mark.pretrained
def test_a_person_who_is_shown_is_not_tacked_on(captioner):
    (result,) = captioner.caption(PICTURES / "astronaut.png", entities="PER:Ada; PER:Hedy")
    assert "Ada and Hedy" in result.caption and "featuring" not in result.caption
