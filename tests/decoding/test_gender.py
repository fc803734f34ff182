import pytest
import tensorflow as tf

from tfcap.decoding import gender

CASES = {
    "A man holding his hat.": "A person holding their hat.",
    "A man and a woman next to a little girl.": "Two people next to a little child.",
    "A cake for a boy and girl": "A cake for two children",
    "Women and men with a snowman and a mannequin.": "People with a snowman and a mannequin.",
    "A woman's dog looks at her.": "A person's dog looks at them.",
    "A lady smiles as she watches her son": "A person smiles as they watch their child",
    "A female athlete and a male standing.": "An athlete and a person standing.",
    "A bride and groom beside a policeman.": "A couple beside a police officer.",
    "Herons and a herd of sheep.": "Herons and a herd of sheep.",
}


@pytest.mark.parametrize(("caption", "expected"), CASES.items())
def test_guesses_are_reworded(caption, expected):
    assert gender.neutral(tf.constant([caption])).numpy()[0].decode() == expected


def test_a_name_is_not():
    text = gender.shielded(tf.constant(["Man Ray and her"])) + " with a man."
    assert gender.neutral(text).numpy()[0] == b"Man Ray and her with a person."
