"""The rules that turn published lines into the starter's examples."""

import random

import pytest

from tools.starter import cleaning, nouns, slots, wordnet
from tools.starter.written import written_scenes

pytestmark = pytest.mark.skipif(not wordnet.FOLDER.exists(), reason="needs wordnet-base")


@pytest.mark.parametrize(
    ("line", "caption"),
    [
        ("This is a picture of a cake sitting on top of a table.", "a cake on a table"),
        ("An outdoor eye-level view shows a beautiful owl.", "an owl"),
        ("A police officer is riding a horse.", "a person riding a horse"),
        ("An Asian businessman holding his daughter", "a man holding a girl"),
        ("A pregnant woman in a black dress", "a woman in a black dress"),
        ("A box of Kraft macaroni", "a box of <BRAND> macaroni"),
        ("A bishop in a long robe", None),
        ("I think the photo is too blurry", None),
        ('A sign with "Open" on it', None),
    ],
)
def test_lines_become_plain_captions(line, caption):
    assert cleaning.clean(line, {"asian"}, restyle=True) == caption


@pytest.mark.parametrize(
    ("caption", "slotted"),
    [
        ("a red fire hydrant on a street", "a red <COUNT_NOUN> on a street"),
        ("two zebras graze in a field", "two <COUNT_NOUN> graze in a field"),
        ("a man in a hat holding a sextant", "a man in a hat holding a <COUNT_NOUN>"),
        ("a pair of scissors on a desk", "a pair of <MASS_NOUN> on a desk"),
        ("the zebras in a field", None),  # After "the", the slot would be filled in the singular.
        ("a woman smiling", None),
    ],
)
def test_the_main_thing_becomes_a_slot(caption, slotted):
    noun = nouns.main_noun(caption, random.Random(0))
    assert (noun and nouns.slotted(caption, noun)) == slotted


@pytest.mark.parametrize(
    ("rule", "caption", "named"),
    [
        (slots.place, "a map with a red dot", "a map of <PLACE> with a red dot"),
        (slots.organization, "a white jet on a runway", "a white <ORGANIZATION> jet on a runway"),
        (slots.brand, "a hand holding a carton of milk", "a hand holding a carton of <BRAND> milk"),
        (slots.brand, "a man wearing a red jacket", "a man wearing a red <BRAND> jacket"),
        (slots.person, "a statue of a man", "a statue of <PERSON>"),
        (slots.person, "two men shaking hands", "<PERSON> and another person shaking hands"),
    ],
)
def test_a_name_goes_with_the_right_word(rule, caption, named):
    assert rule(caption, 1, random.Random(0)) == named


def test_no_person_is_named_in_a_scene_of_nobody():
    chance, caption = random.Random(0), "a passenger train next to another train"
    named = list(filter(None, (slots.with_slots(caption, chance) for _ in range(200))))
    assert named
    assert not any("<PE" in one for one in named)


def test_written_captions_keep_none_of_their_scenes_names():
    captions = " ".join(caption for _, caption in written_scenes(random.Random(0)))
    assert captions.islower()
    assert set(captions).isdisjoint("[]{}()|>")


def test_a_sense_has_wordnets_name_counts_and_order_of_broader_senses():
    dog = wordnet.meanings("dog")[0]
    assert (dog.name, dog.count("dog"), dog.depth) == ("dog.n.01", 42, 13)
    assert [one.name for one in dog.broader] == ["canine.n.02", "domestic_animal.n.01"]
    assert "animal.n.01" in dog.kinds
