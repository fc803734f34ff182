"""Training from text alone, and the starter model that was made that way."""

import json
import random
import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import skimage
import tensorflow as tf
from PIL import Image

import tfcap
from tests import support
from tests.siglip_support import add_text_tower
from tfcap.captioning import checking, generation
from tfcap.errors import TfcapError
from tfcap.export.saved_model import export
from tfcap.layers.memory import TextMemory
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.records.batches import padded
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.schema.example import Example
from tfcap.schema.results import Name
from tfcap.text.brands import Brand
from tfcap.text.proper_nouns import name_words
from tfcap.training import setup
from tfcap.training.batches import epoch_batches
from tfcap.training.data import TrainingData
from tfcap.training.trainer import train
from tfcap.vision.spotting import spotting_for

HOPPER = Path(matplotlib.get_data_path(), "sample_data/grace_hopper.jpg")
STARTER = RunDirectory.starter()
NAMES = [
    "Zoë",
    "M&M's",
    "AT&T",
    "東京",
    "محمد",
    "Will",
    "a",
    "<PERSON>",
    "Yahoo!",
    "=A1",
    "x" * 300,
]
TYPES = ["PERSON", "BRAND", "PLACE", "ORGANIZATION", "EVENT", "ACTOR", "SHIP"]
WORD = r"'s\b|[^\s,;.']+"
TINY = [
    *("model.recalled=8", "model.width=16", "model.layers=1", "model.feed_forward=16"),
    *("train.epochs=1", "train.min_steps=0", "text.min_count=1", "search.max_length=4"),
]


def test_the_memory_returns_the_weighted_mean_of_its_texts():
    chance = np.random.default_rng(0)
    texts, photos = (
        one / np.linalg.norm(one, axis=1, keepdims=True)
        for one in (chance.normal(1, 1, (rows, 6)).astype("f4") for rows in (50, 4))
    )
    memory = TextMemory(60, 6, 6, temperature=0.1)  # With room to spare.
    memory.adapt(texts)
    weights = np.exp(photos @ texts.T / 0.1)
    expected = memory.of_text(weights @ texts / weights.sum(1, keepdims=True))
    np.testing.assert_allclose(memory.recall(7 * photos).vector, expected, atol=0.02)
    cosines = photos @ texts.T
    np.testing.assert_allclose(memory.recall(7 * photos).cosine, cosines.max(1), atol=0.01)
    points = np.tile(memory.points(texts), (4, 1, 1))
    np.testing.assert_allclose(memory.cosines(7 * photos, points), cosines, atol=1e-5)


def test_names_are_told_by_their_capitals_and_by_the_list():
    captions = ["A bus in Leeds.", "a bus in leeds", "A Bus In The Rain", "Rain on a TV."]
    words = {word.lower() for caption in captions for word in re.findall(r"\w+", caption)}
    assert name_words(captions) & {*words, "wii"} == {"leeds", "wii"}


@pytest.mark.slow
def test_a_model_learns_from_text_alone_and_then_from_both(tiny_siglip, table, photos, tmp_path):
    weights = add_text_tower(tiny_siglip())
    texts = [f"A {c} {s} in Leeds." for c in ("red", "blue", "green") for s in ("ring", "box")]
    examples = [Example(str(i), split="train", captions=(one,)) for i, one in enumerate(texts)]
    examples.append(Example("twin", split="train", captions=("A thing.",), alt_text=texts[0]))
    options = Options("siglip", weights, store="text")
    records = prepare(Annotations(examples), tmp_path / "texts", options).records
    with pytest.raises(TfcapError, match="--config=text_only"):
        train(read_config("multi_encoder"), [records], tmp_path / "wrong")
    train(read_config("text_only", TINY), [records], tmp_path / "first")
    first = load(RunDirectory(tmp_path / "first"), with_backbone=False)
    assert int(first.memory.filled) == 6
    assert set(first.vocabulary.word_ids) == {
        "a",
        "red",
        "blue",
        "green",
        "ring",
        "box",
        "in",
        "thing",
    }

    annotations = Annotations(read_annotations(table).examples[::9])
    texts = records
    records = prepare(annotations, tmp_path / "photos", Options("siglip", weights)).records
    options = setup.Options(RunDirectory(tmp_path / "first"))
    train(read_config("starter", TINY), [texts, records], tmp_path / "second", options)
    second = load(RunDirectory(tmp_path / "second"), with_backbone=False)
    batches = list(epoch_batches(second, TrainingData.of([texts, records], second.config), 0))
    shown = np.concatenate([batch["grid"].numpy().any((1, 2)) for batch in batches])
    assert (sum(~shown), sum(shown)) == (7, records.contents("train").images)
    before, after = (support.weights(tmp_path / name) for name in ("first", "second"))
    np.testing.assert_array_equal(before["model/memory/codes"], after["model/memory/codes"])
    assert (after["model/standardize_grid/deviation"] != 1).all()
    assert "Ada" in tfcap.load(tmp_path / "second").caption(photos[0], entities="X:Ada")[0].caption


def test_a_users_run_called_starter_is_never_passed_over(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert RunDirectory.trained("starter") == STARTER
    Path("starter").symlink_to(trained)
    assert RunDirectory.trained("./starter").path.samefile(trained)
    with pytest.raises(TfcapError, match="could be the starter model or the run"):
        RunDirectory.trained("starter")


def test_the_starter_is_small_has_its_slots_and_knows_no_names():
    assert sum(path.stat().st_size for path in STARTER.path.iterdir()) <= 80e6
    vocabulary = load(STARTER, with_backbone=False).vocabulary
    assert set(TYPES[:5]) <= set(vocabulary.types) and not vocabulary.bpe
    assert all(re.fullmatch(r"[a-z0-9'&/,;:-]+", word) for word in vocabulary.words)
    assert not {"wii", "london", "nintendo", "iphone", "santa", "ben"} & set(vocabulary.words)


def test_the_starter_holds_every_name_and_no_other_whatever_it_sees():
    model, chance = load(STARTER, with_backbone=False), random.Random(0)
    names = [chance.sample(NAMES, chance.randint(1, 5)) for _ in range(48)]
    entities = padded([[f"{chance.choice(TYPES)}:{n}" for n in row] for row in names])
    batch = {
        "pooled": tf.random.stateless_normal((len(names), 768), (0, 0)),
        "object_labels": padded([["Nintendo Wii"]] * len(names)),
        "entity_labels": entities,
        "required": entities != b"",
        "sources": np.where(entities != b"", b"entity", b"").astype(object),
    }
    outputs = generation.generator(model, model.config.search, keep=3)(batch)
    np.testing.assert_array_equal(outputs["names"], entities)
    nouns = b" ".join([*model.concepts.words, *model.concepts.plurals]).decode()
    known = {*model.vocabulary.word_ids, *re.findall(WORD, nouns), "#"}
    for row, beams in zip(names, outputs["captions"].numpy(), strict=True):
        assert beams[0]
        for rest in (beam.decode() for beam in beams if beam):
            for name in sorted(row, key=len, reverse=True):
                rest, count = re.subn(rf"(?<!\w){re.escape(name)}(?![\w>])", "#", rest, count=1)
                assert count == 1
            assert "# #" not in rest
            assert set(re.findall(WORD, rest.lower())) <= known and rest[1:] == rest[1:].lower()


@pytest.fixture(scope="module")
def captioner():
    return tfcap.load("starter", precision="float32")


@pytest.mark.pretrained
def test_several_people_are_named_together(captioner):
    people = ["PERSON:Ada", "PLACE:Wembley Stadium", "PERSON:Grace", "actor:Hedy"]
    (result,) = captioner.caption(HOPPER, entities=people)
    assert "Ada, Grace and Hedy " in result.caption and "at Wembley Stadium" in result.caption
    assert [name.name for name in result.names] == ["Ada", "Wembley Stadium", "Grace", "Hedy"]


@pytest.mark.pretrained
def test_one_name_may_be_a_person_and_a_place(captioner):
    (result,) = captioner.caption(HOPPER, entities="PERSON:Paris; PLACE:Paris; city:paris")
    assert result.names == [Name("Paris", "PERSON", "entity"), Name("Paris", "PLACE", "entity")]
    assert result.caption.lower().count("paris") == 2


@pytest.mark.pretrained
def test_two_people_with_commas_read_as_two(captioner):
    (result,) = captioner.caption(HOPPER, entities=["PERSON:Hopper, Grace", "PERSON:Lamarr, Hedy"])
    assert "Hopper, Grace; Lamarr, Hedy" in result.caption


@pytest.mark.pretrained
@pytest.mark.parametrize(("beam_size", "boost"), [(1, 0), (1, 10), (64, 10)])
def test_the_starter_takes_both_ends_of_each_range(captioner, beam_size, boost):
    ends = {"beam_size": beam_size, "object_boost": boost, "entity_boost": boost}
    (result,) = captioner.caption(HOPPER, entities="PERSON:Ada", **ends)
    assert "Ada" in result.caption and result.score < 0


@pytest.mark.pretrained
def test_metadata_gives_names_with_their_source(captioner, tmp_path):
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:Credit="Navy" '
        'p:Country="United States"/></rdf:RDF></x:xmpmeta>'
    )
    Image.open(HOPPER).save(tmp_path / "a.jpg", xmp=xmp.encode())
    Image.open(HOPPER).save(tmp_path / "b.jpg", xmp=xmp.encode()[:-30])
    sound, damaged = captioner.caption(tmp_path, metadata=True)
    assert sound.names == [Name("United States", "PLACE", "metadata")]
    assert "in the United States" in sound.caption
    assert damaged.caption and damaged.names == [] and "XMP" in damaged.review[0]
    assert captioner.caption(tmp_path)[0].names == []


@pytest.mark.pretrained
def test_the_saved_starter_keeps_the_guarantees_and_finds_brands(captioner, tmp_path):
    logo = HOPPER.with_name("logo2.png")
    model, brands = load(STARTER), (Brand("Matplotlib"),)
    folder = export(
        model, tmp_path, spotting=spotting_for(model.backbone, brands, None), check=False
    )
    expected = captioner.caption([HOPPER, logo], entities="EVENT:Día 1", brands=brands)
    assert [result.brand for result in expected] == [None, "Matplotlib"]
    assert expected[1].names[1] == Name("Matplotlib", "BRAND", "brands")
    signatures = tf.saved_model.load(folder).signatures
    served = signatures["with_labels"](
        image=tf.constant([HOPPER.read_bytes(), logo.read_bytes()]),
        entities=tf.constant([["EVENT:Día 1"]] * 2),
        offers=tf.zeros((2, 0), tf.string),
        objects=tf.zeros((2, 0), tf.string),
        object_boost=tf.ones(2),
        entity_boost=tf.ones(2),
    )
    assert [one.decode() for one in served["caption"].numpy()] == [r.caption for r in expected]
    assert served["sources"].numpy()[:, :2].tolist() == [[b"entity", b""], [b"entity", b"brands"]]
    assert served["names"].numpy()[1, :2].tolist() == ["EVENT:Día 1".encode(), b"BRAND:Matplotlib"]

    scene = Image.open(Path(skimage.__file__).parent / "data/coffee.png").resize((1800, 1200))
    sign = Image.open(logo).convert("RGBA").resize((375, 90))
    scene.paste("white", (1300, 100, 1675, 190))
    scene.paste(sign, (1300, 100), sign)
    scene.save(path := tmp_path / "scene.jpg")
    (result,) = captioner.caption(path, brands=brands)
    x, y, width, height = result.brands[0].box
    assert 1300 < 1800 * (x + width / 2) < 1675 and 100 < 1200 * (y + height / 2) < 190
    assert width * height < 0.05 and "Matplotlib" not in result.caption
    described = signatures["describe"](image=tf.constant([path.read_bytes(), b"no photo"]))
    assert described["caption"].numpy().tolist() == [result.caption.encode(), b""]
    assert described["brand"].numpy().tolist() == [b"Matplotlib", b""]
    assert described["brand_boxes"].numpy()[0, 0] == pytest.approx(result.brands[0].box, abs=0.005)


@pytest.mark.pretrained
def test_a_named_face_is_a_pet_where_only_an_animal_is_shown(captioner, tmp_path):
    for photo in (Path(skimage.__file__).parent / "data/chelsea.png", HOPPER):
        (tmp_path / photo.name).write_bytes(photo.read_bytes())
        told = {"title": photo.name, "people": [{"name": "Man Ray"}]}
        (tmp_path / f"{photo.name}.json").write_text(json.dumps(told))
    cat, person = captioner.caption(tmp_path, metadata=True)
    assert [one.names[0].type for one in (cat, person)] == ["ANIMAL", "PERSON"]
    assert cat.caption.startswith("Man Ray the ") and checking.NOBODY not in cat.review


@pytest.mark.pretrained
def test_gender_neutral_captions_keep_the_names(captioner):
    plain, neutral = (
        captioner.caption(HOPPER, entities="PLACE:Isle of Man", gender_neutral=own)[0].caption
        for own in (False, True)
    )
    assert neutral == re.sub(r"\b(wo)?man\b", "person", plain) != plain and "Isle of Man" in neutral


@pytest.mark.pretrained
@pytest.mark.parametrize("given", ["BRAND:matplotlib", "ORG:MPL", "NAME:Mat-plot-lib"])
def test_a_brand_that_is_given_and_found_is_written_once(captioner, given):
    brands = [Brand("Matplotlib", ("mpl",))]
    (result,) = captioner.caption(HOPPER.with_name("logo2.png"), entities=given, brands=brands)
    name = given.split(":")[1]
    assert [one.name for one in result.names] == [name] and result.brand == "Matplotlib"
    assert result.caption.count(name) == 1 and "Matplotlib" not in result.caption


@pytest.mark.pretrained
def test_captioning_needs_no_java_no_spacy_and_no_network(captioner):
    script = (
        "import os, socket, sys; os.environ['PATH'] = ''; "
        "socket.socket.connect = lambda *_: os._exit(9); "
        "sys.modules['spacy'] = sys.modules['en_core_web_sm'] = None; "
        "from tfcap.__main__ import main; main()"
    )
    given = ("--model=starter", "--precision=float32", "--entity=PERSON:Grace Hopper")
    child = support.python("-c", script, "caption", HOPPER, *given)
    assert child.returncode == 0 and re.fullmatch("Running on the .*\n", child.stderr)
    assert re.fullmatch(r"(A [a-z ]+)?Grace Hopper [a-z ,]+\.", json.loads(child.stdout)["caption"])
