import pytest
import tensorflow as tf

from tfcap.decoding.sentences import detokenize
from tfcap.text.brands import Brand
from tfcap.text.vocabulary import END, UNKNOWN, Vocabulary, split


def rewrite(vocabulary, caption):
    return detokenize(tf.constant([*vocabulary.encode(caption), 0]), vocabulary).numpy().decode()


@pytest.mark.parametrize(
    ("caption", "tokens"),
    [
        ("A dog 's ball .", "A dog 's ball"),
        ("A dog’s ball,\u00a0“red”\u2028(new).", "A dog 's ball , red new"),
        ("An AT&T t-shirt isn't $2.50", "An AT&T t-shirt isn't $2.50"),
        ("It ends.Then more", "It ends Then more"),
        ("<end> Cafe\u0301 नमस्ते", "end Café नमस्ते"),
    ],
)
def test_split(caption, tokens):
    assert split(caption) == tokens.split()


def test_rare_words_are_unknown_and_the_commonest_come_first():
    vocabulary = Vocabulary().grown(["b a b", "c b a"], [], min_count=2, max_words=10)
    assert vocabulary.words == ("b", "a")
    assert vocabulary.encode("A c B") == [5, UNKNOWN, 4, END]
    assert Vocabulary().grown(["b a b", "c b a"], [], 1, max_words=1).words == ("b",)


@pytest.mark.parametrize(
    "sentence",
    ["A man's dog, in Paris.", "Élan meets M&M's at 10:30.", "iPhone on a desk.", "Nike T-Shirts"],
)
def test_a_caption_is_written_back_as_it_was(sentence):
    assert rewrite(Vocabulary().grown([sentence], [], 1, 99), sentence) == sentence


def test_a_capital_that_only_starts_sentences_is_not_learnt():
    vocabulary = Vocabulary().grown(["A dog .", "A cat .", "Dog and a Frisbee ."], [], 1, 99)
    assert rewrite(vocabulary, "cat and a dog and a frisbee") == "Cat and a dog and a Frisbee."


def test_a_brand_is_one_token_in_its_true_spelling():
    brands = [Brand("adidas"), Brand("U.S. Polo Assn.", ("USPA",)), Brand("Apple")]
    vocabulary = Vocabulary().grown([f"{Vocabulary.GAP} Shirts and an apple."], brands, 1, 99)
    assert rewrite(vocabulary, "ADIDAS shirts and uspa") == "adidas Shirts and U.S. Polo Assn."
    assert len(vocabulary.encode("us polo assn")) == 2
    assert vocabulary.encode("apple") != vocabulary.encode("apple", with_brands=False)
