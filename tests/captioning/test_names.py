"""Names from what users type to what the graph makes of them."""

import random

import pytest
import tensorflow as tf

from tfcap.captioning import given
from tfcap.errors import TfcapError
from tfcap.inference.hints import parse_entities
from tfcap.schema.example import Entity
from tfcap.text import mentions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PERSON:Ada Lovelace; PLACE:Oslo", [("PERSON", "Ada Lovelace"), ("PLACE", "Oslo")]),
        ("Person : Ada;ship:Fram;", [("PERSON", "Ada"), ("SHIP", "Fram")]),
        ("WORK:Steins;Gate", [("WORK", "Steins;Gate")]),
        ("WORK:Mission: Impossible", [("WORK", "Mission: Impossible")]),
    ],
)
def test_typed_names(text, expected):
    assert parse_entities(text) == [Entity(*pair) for pair in expected]


@pytest.mark.parametrize("text", ["Mission: Impossible", "CSI: Miami", "Re:Zero", "2001:Odyssey"])
def test_a_title_never_loses_its_first_word(text):
    with pytest.raises(TfcapError, match="needs a type and a name"):
        parse_entities(text)
    kinds, names = given.parse(tf.constant([text]))
    assert (kinds[0], names[0]) == ("NAME", text)


def test_a_second_name_needs_its_own_type_and_a_pair_is_taken_as_it_is():
    with pytest.raises(TfcapError, match="Grace' needs a type"):
        parse_entities("PERSON:Ada; Grace")
    assert parse_entities([("Work", "A; B")]) == [Entity("WORK", "A; B")]


def test_a_slip_in_a_type_gets_the_near_one(caplog):
    parse_entities("PERSN:Ada; SPACESHIP:Fram")
    assert caplog.messages == ["PERSN is not a known type of name. Did you mean PERSON?"]


def test_which_names_are_repeats():
    repeats = {
        "BRAND:Coca-Cola": False,
        "ORG:coca cola": True,
        "PERSON:Paris": False,
        "PLACE:Paris": False,
        "CITY:PARIS": True,
        "Paris": True,
        "BRAND:Disney": False,
        "BRAND:Disney+": False,
    }
    found = given.repeats(*given.parse(tf.constant([list(repeats)])))
    assert found[0].numpy().tolist() == list(repeats.values())


def test_the_graph_finds_the_names_that_python_finds():
    chance, words = random.Random(0), ["Ada", "ada", "Adam", "Bo", "M&M's", "在東京", "東京", "Zoë"]
    captions = [" ".join(chance.choices(words, k=3)) + "." for _ in range(200)]
    names = [[" ".join(chance.choices(words, k=chance.choice([1, 1, 2])))] for _ in captions]
    found = given.spelt(tf.constant(captions), tf.constant(names))[:, 0].numpy().tolist()
    assert found == [bool(mentions.find(*pair)) for pair in zip(captions, names, strict=True)]
    assert 30 < sum(found) < 170
