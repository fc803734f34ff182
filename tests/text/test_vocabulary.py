import random
import re

import msgspec
import pytest
import tensorflow as tf

from tfcap.captioning.tokenizer import tokenizer_of
from tfcap.decoding.sentences import detokenize
from tfcap.layers.strings import split_words
from tfcap.schema.example import Entity
from tfcap.text import mentions
from tfcap.text.brands import Brand
from tfcap.text.vocabulary import END, UNKNOWN, Vocabulary
from tfcap.text.words import split


def rewrite(vocabulary, caption):
    return (
        detokenize(tf.constant([*vocabulary.encode(caption), 0]), tokenizer_of(vocabulary))
        .numpy()
        .decode()
    )


@pytest.mark.parametrize(
    ("caption", "tokens"),
    [
        ("A dog 's ball .", "A dog 's ball"),
        ("A dog’s ball,\u00a0“red”\u2028(new).", "A dog 's ball , red new"),
        ("An AT&T t-shirt isn't $2.50", "An AT&T t-shirt isn't $2.50"),
        ("It ends.Then more", "It ends Then more"),
        ("<end> Cafe\u0301 नमस्ते", "end Café नमस्ते"),
        ("A 4×4 at -5°C, for 50 € or ½ of -$1,000.", "A 4×4 at -5°C , for 50 € or ½ of -$1,000"),
        ("McDonald's® C++ .22 in the U.S. - 10–20 %", "McDonald 's ® C++ .22 in the U.S 10–20 %"),
        ("O'Shea's dog🐶 #1 (x = 2)", "O'Shea 's dog 🐶 #1 x = 2"),
    ],
)
def test_split(caption, tokens):
    assert split(caption) == tokens.split()


def test_the_graph_splits_a_label_as_a_caption_is_split():
    chance, signs = random.Random(0), [*"abSs19 .,:;'’-–&/*()<>\"$€%°×®é東!\n\u00a0", "'s", "🐶"]
    texts = ["a" + "".join(chance.choices(signs, k=10)) for _ in range(3000)]
    found = split_words(tf.constant(texts)).to_list()
    assert [[word.decode() for word in row] for row in found] == list(map(split, texts))


def test_a_label_has_the_ids_that_its_caption_has():
    vocabulary = Vocabulary().grown(["At McDonald's in a 4×4."], [], 1, 99)
    for label in ("McDonald’s", "(4×4)"):
        ids = tokenizer_of(vocabulary).encode(tf.constant([[label]]))[0, 0].numpy()
        assert [*ids[ids > 0], END] == vocabulary.encode(label) and UNKNOWN not in ids
    assert tokenizer_of(vocabulary).encode(tf.constant([["?!"]]))[0, 0, 0] == UNKNOWN


def test_a_stored_vocabulary_keeps_its_splitting_until_a_new_run_grows_it():
    stored = msgspec.json.decode('{"tokens": ["", "", "", "", "4"]}', type=Vocabulary)
    assert stored.encode("4×4") == [4, 4, END]
    assert stored.grown(["4×4"], [], 1, 99).encode("4×4") == [5, END]


def test_rare_words_are_unknown_and_the_commonest_come_first():
    vocabulary = Vocabulary().grown(["b a b", "c b a"], [], min_count=2, max_words=10)
    assert vocabulary.words == ("b", "a")
    assert vocabulary.encode("A c B") == [5, UNKNOWN, 4, END]
    assert Vocabulary().grown(["b a b", "c b a"], [], 1, max_words=1).words == ("b",)


@pytest.mark.parametrize(
    "sentence",
    [
        "A man's dog, in Paris.",
        "Élan meets M&M's at 10:30.",
        "iPhone on a desk.",
        "Nike T-Shirts",
        "A 4×4 at -5°C for 50 €.",
    ],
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


NAMES = ["Grace Hopper", "M&M's", "Zoë Ødegård", "東京タワー", "محمد صلاح", "<PERSON>", "x" * 500]


@pytest.fixture(scope="module")
def subwords():
    texts = ["A dog 's ball , in Paris .", "An owl (Athene) sees a dog ."] * 3
    return Vocabulary.of_subwords(texts, 400).grown(texts, [Brand("adidas")], 1, 99)


@pytest.mark.parametrize("name", [*NAMES, "adidas"])
def test_subwords_spell_any_name_alike_in_a_caption_and_in_the_graph(subwords, name):
    assert rewrite(subwords, f"A dog 's {name} , in Paris .") == f"A dog's {name}, in Paris."
    label, empty = tokenizer_of(subwords).encode(tf.constant([[name, ""]]))[0].numpy()
    assert [*label[label > 0], END] == subwords.encode(name) and not empty.any()


def test_words_are_looked_up_in_any_case():
    vocabulary = Vocabulary().grown(["élan dog"], [], 1, 99)
    ids = tokenizer_of(vocabulary).encode(tf.constant([["ÉLAN cat Dog"]]))[0, 0]
    assert ids.numpy().tolist() == [5, UNKNOWN, 4, 0]


def test_a_name_becomes_its_types_slot_and_text_like_a_slot_does_not(subwords):
    vocabulary = subwords.typed(["PERSON", "BRAND"], with_slots=True)
    entities = [Entity("PERSON", "Ada"), Entity("BRAND", "Acme Inc."), Entity("SHIP", "Fram")]
    ids = vocabulary.encode("Ada, Adam and <PERSON> on Fram by Acme Inc.", entities=entities)
    written = [vocabulary.tokens[id] for id in ids if id in vocabulary.slots]
    assert written == ["<PERSON>", "<NAME>", "<BRAND>"]
    spare = detokenize(tf.constant(ids), tokenizer_of(vocabulary)).numpy().decode()
    assert spare == "Person, Adam and <PERSON> on name by product."


@pytest.mark.parametrize(
    "phrase",
    [
        "an Audi",
        "a Nike",
        "a Uniqlo",
        "an Uber Eats",
        "a OnePlus",
        "an HP",
        "an M&M's",
        "a NASA",
        "a FIFA",
        "an NBC",
        "a BMW",
        "an Écija",
        "a UPS",
        "an Under Armour",
        "a European",
        "an 8bit",
        "a 1080",
        "an MTV",
        "a LEGO",
        "a 東京",
        "an X",
    ],
)
@pytest.mark.parametrize("written", ["A", "An"])
def test_the_article_suits_the_name(phrase, written):
    vocabulary = Vocabulary().grown(["see a an car"], [], 1, 99).typed([], with_slots=True)
    name = phrase.split(" ", 1)[1]
    ids = [[vocabulary.encode(f"{written} it car", entities=[Entity("NAME", "it")])]]
    text = detokenize(
        tf.constant(ids), tokenizer_of(vocabulary), tf.constant([[[0, 1, 0, 0]]]), [[name]]
    )
    assert text.numpy()[0, 0].decode() == f"A{phrase[1:]} car"


@pytest.mark.parametrize(
    ("caption", "names", "parts"),
    [
        ("New York Times, York", ["York", "New York Times"], ["", 1, ", ", 0, ""]),
        ("A boy eats an apple", ["Apple", "Boy e"], ["A boy eats an apple"]),
        ("ada's NIKE", ["Nike"], ["ada's ", 0, ""]),
        ("eric clapton plays", ["Eric Clapton"], ["", 0, " plays"]),
        ("İzmir 在東京的", ["東京", ""], ["İzmir 在", 0, "的"]),
    ],
)
def test_mentions(caption, names, parts):
    assert list(mentions.split(caption, names)) == parts


@pytest.mark.parametrize(
    "phrase",
    [
        *("in Oslo", "at Wembley Stadium", "at the Eiffel Tower", "in the United States"),
        *("in the Netherlands", "in The Hague", "at the University of Oslo", "in The Bahamas"),
    ],
)
def test_the_preposition_suits_the_place(phrase):
    vocabulary = Vocabulary().grown(["see a an in"], [], 1, 99).typed(["CITY"], with_slots=True)
    name = re.sub("^(in|at)( the)? ", "", phrase)
    ids = [[vocabulary.encode("see in it", entities=[Entity("CITY", "it")])]]
    text = detokenize(
        tf.constant(ids), tokenizer_of(vocabulary), tf.constant([[[0, 0, 1, 0]]]), [[name]]
    )
    assert text.numpy()[0, 0].decode() == f"See {phrase}"


def test_the_article_suits_an_ordinary_word():
    sentence = "A apple, an uniform, a hour, an one, a umbrella, a"
    vocabulary = Vocabulary().grown([f"see {sentence.lower()}"], [], 1, 99)
    assert rewrite(vocabulary, sentence) == "An apple, a uniform, an hour, a one, an umbrella, a"


@pytest.mark.parametrize(
    "sentence",
    [
        "An unusual, an unattended, an uneven, an unopened, an unimportant, an uninvited",
        "A unicorn, a unanimous, a usual, a urinal, a one-way, an onerous, a euro, an honest",
        "An suv, a usb, an x-ray, a u-turn, an herb, a herb, an led, an mp3, an lcd, a ufo, an urn",
        "An 18th, an 1890 print, a 110 bus, an $8 hat, the letter a on a wall, an umpire",
    ],
)
def test_right_articles_stay_as_they_are(sentence):
    vocabulary = Vocabulary().grown([f"see {sentence.lower()}"], [], 1, 99)
    assert rewrite(vocabulary, sentence) == sentence


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [("BB", "Puma and Asics"), ("BBB", "Puma, Asics and Oslo"), ("BBP", "Puma, Asics, Oslo")],
)
def test_two_names_never_touch(kinds, expected):
    vocabulary = Vocabulary().grown(["see a an"], [], 1, 99).typed(["B", "P"], with_slots=True)
    ids = [[[vocabulary.slots[vocabulary.type_ids[kind]] for kind in kinds]]]
    marks = tf.range(1, len(kinds) + 1)[None, None]
    text = detokenize(
        tf.constant(ids), tokenizer_of(vocabulary), marks, [["Puma", "Asics", "Oslo"]]
    )
    assert text.numpy()[0, 0].decode() == expected


def test_two_learnt_brands_never_touch():
    vocabulary = Vocabulary().grown(["see a an"], [Brand("Puma"), Brand("Asics")], 1, 99)
    assert rewrite(vocabulary, "see a puma asics") == "See a Puma and Asics"


def test_training_takes_narrow_types_and_lists_of_people_as_inference_does():
    vocabulary = Vocabulary().grown(["meet"], [], 1, 99).typed(["PERSON", "PEOPLE"], True)
    entities = [Entity("PERSON", "Ada"), Entity("PERSON", "Bo"), Entity("ACTOR", "Cy")]
    ids = vocabulary.encode("Ada, and Bo meet Cy", entities=entities)
    assert [vocabulary.tokens[id] for id in ids] == ["<PEOPLE>", "meet", "<PERSON>", "<end>"]
