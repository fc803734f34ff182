"""Brands, ratings and stages, on the drawn set.

Squares are Coca-Cola, triangles adidas, and rings have no brand. Red is voted positive and blue
negative; the other colours have no votes.
"""

import json
import logging
import shutil

import msgspec
import numpy as np
import pytest
import tensorflow as tf

import tfcap
from tests import support
from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate
from tfcap.export.saved_model import export
from tfcap.preparation import prepare
from tfcap.readers.annotations import Annotations
from tfcap.readers.configs import read_config
from tfcap.records import codec, dataset
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.runs.weights import named
from tfcap.schema.example import Example
from tfcap.schema.results import Name
from tfcap.text.brands import Brand
from tfcap.training.batches import epoch_batches
from tfcap.training.cross_validation import cross_validate
from tfcap.training.data import TrainingData
from tfcap.training.objective import objective, weighted_sum
from tfcap.training.setup import Options, initial_model
from tfcap.training.targets import targets
from tfcap.training.trainer import train

BRANDS = {"square": "Coca-Cola", "triangle": "adidas", "ring": "none"}
WORDINGS = {
    "square": ("A {} coke sign.", "A {} COCA COLA sign."),
    "triangle": ("Adidas in {}.",),
    "ring": ("A {} ring.",),
}
VOTES = {"red": {"mood": (0, 0, 0, 1)}, "blue": {"mood": (4, 4, 4, 3)}}
SCALE = [
    "ratings.scales.mood={lowest=0, highest=4, lowest_label='positive', highest_label='negative'}"
]
ALIASES = Options(brands=[Brand("Coca-Cola", ("Coke",))])
BRIEF = ["train.epochs=1", "train.min_steps=0"]


@pytest.fixture(scope="module")
def make(table, tmp_path_factory):
    """Prepares the drawn set, with `change` applied to each example."""

    def make(change=lambda example: example, options=None, **fields):
        examples = []
        for path in sorted(table.parent.glob("*/*.png")):
            colour, shape, *_ = path.name.split("-")
            captions = tuple(wording.format(colour) for wording in WORDINGS[shape])
            example = Example(
                path.name,
                path,
                path.parent.name,
                captions,
                brand=BRANDS[shape],
                votes=VOTES.get(colour, {}),
            )
            examples.append(change(msgspec.structs.replace(example, **fields)))
        annotations = Annotations([example for example in examples if example])
        options = options or prepare.Options("thumbnail")
        return prepare.prepare(annotations, tmp_path_factory.mktemp("records"), options).records

    return make


@pytest.fixture(scope="module")
def branded(make):
    return make()


@pytest.fixture(scope="module")
def run(branded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("branded")
    train(read_config("demo", SCALE), [branded], folder, ALIASES)
    return RunDirectory(folder)


def start(folder, records, *settings, options=ALIASES):
    config = read_config("demo", settings)
    return initial_model(RunDirectory(folder), config, TrainingData.of(records, config), options)


def test_one_model_names_the_brand_and_rates_the_scene(run, photos):
    for photo, result in zip(photos, tfcap.load(run.path).caption(photos), strict=True):
        colour, shape, *_ = photo.name.split("-")
        if shape == "ring":
            assert (result.caption, result.brand, result.brands) == (f"A {colour} ring.", None, [])
        else:
            true_spelling = {"square": "A {} Coca-Cola sign.", "triangle": "adidas in {}."}
            assert result.caption == true_spelling[shape].format(colour)
            assert result.names == [Name(BRANDS[shape], "BRAND", "model")]
            assert result.brand == BRANDS[shape] and 0.5 < result.brands[0].confidence <= 1
        mood = result.ratings["mood"]
        assert mood.ends == {0: "positive", 4: "negative"}
        if colour in VOTES:
            shares = [0.75, 0.25, 0, 0, 0][:: 1 if colour == "red" else -1]
            assert list(mood.distribution.values()) == pytest.approx(shares, abs=0.15)


def test_evaluate_reports_both_and_score_agrees(run, branded, tmp_path):
    scores = evaluate.evaluate(run, branded, tmp_path / "out", evaluate.Options())
    wanted = {"brand_overall_accuracy": 1, "brand_false_alarms": 0, "rating_accuracy/mood": 1}
    assert {key: scores.values[key] for key in wanted} == wanted
    assert (tmp_path / "out/rating_deviations.png").read_bytes().startswith(b"\x89PNG")
    rows = []
    for one in dataset.examples(branded, "test"):
        rows += [
            {"image": one.id, "caption": caption, "brand": one.brand} for caption in one.captions
        ]
        rows += [{"image": one.id, "rating_mood": vote} for vote in one.votes.get("mood", ())]
    (tmp_path / "truth.json").write_text(json.dumps(rows))
    assert (
        tfcap.score(tmp_path / "out/predictions.json", tmp_path / "truth.json").values
        == scores.values
    )


def test_the_saved_model_describes_as_the_api_does(run, photos, tmp_path):
    export(load(run), tmp_path, check=False)
    describe = tf.saved_model.load(str(tmp_path / "1")).signatures["describe"]
    served = describe(image=tf.constant([photo.read_bytes() for photo in photos]))
    results = tfcap.load(run.path, precision="float32").caption(photos)
    assert [brand.decode() or None for brand in served["brand"].numpy()] == [
        r.brand for r in results
    ]
    expected = [result.ratings["mood"].expected for result in results]
    np.testing.assert_allclose(served["expected/mood"], expected, atol=1e-3)


@pytest.mark.parametrize("mode", ["soft_targets", "majority", "regression"])
@pytest.mark.parametrize("captions", [("A red ring.",), ()])
def test_a_batch_without_brands_or_votes_has_finite_losses_and_gradients(
    branded, tmp_path, mode, captions
):
    model = start(tmp_path, [branded], *SCALE, f"ratings.mode={mode}")
    batch = targets([Example("a", captions=captions)], model) | {"pooled": np.ones((1, 432), "f4")}
    with tf.GradientTape() as tape:
        result = objective(model, tf.nest.map_structure(tf.constant, batch), training=True)
        total = weighted_sum(result)
    means = {name: float(loss.mean) for name, loss in result.items()}
    assert (means.pop("caption") > 0) == bool(captions)
    assert means == {"classwords": 0, "brand_head": 0, "rating_mood": 0}
    weights = [*model.network.trainable_weights, *model.heads.weights]
    assert all(np.isfinite(tf.convert_to_tensor(g)).all() for g in tape.gradient(total, weights))


def test_the_total_is_the_weighted_sum(branded, tmp_path):
    weights = {"caption": 2, "classwords": 0.5, "brand_head": 3, "ratings": 0.25}
    settings = [f"loss.{name}={weight}" for name, weight in weights.items()]
    metrics = train(read_config("demo", [*SCALE, *BRIEF, *settings]), [branded], tmp_path).metrics
    parts = [metrics[f"{name.replace('ratings', 'rating_mood')}_loss"] for name in weights]
    assert metrics["total_loss"] == pytest.approx(np.dot(parts, list(weights.values())), rel=1e-5)


def test_the_heads_are_stable_at_im2txts_learning_rate(branded, tmp_path):
    plain = ["backbone={name='thumbnail', augment=false, flip=false}", "model.width=256"]
    config = read_config("im2txt", [*SCALE, *plain, "train.epochs=3"])
    metrics = train(config, [branded], tmp_path, ALIASES).metrics
    # Guessing evenly costs log 3 for the brand, and 2.5 for five sigmoids.
    assert metrics["brand_head_loss"] < np.log(3) and metrics["rating_mood_loss"] < 2.5


def test_at_weight_0_the_brand_head_leaves_the_embedding_alone(branded, tmp_path):
    for weight, reaches in ((0, False), (1, True)):
        model = start(tmp_path / str(weight), [branded], *SCALE, f"loss.brand_head={weight}")
        batch = next(iter(epoch_batches(model, TrainingData.of([branded], model.config), 0)))
        with tf.GradientTape() as tape:
            loss = objective(model, batch, training=False)["brand_head"].mean
        assert (tape.gradient(loss, named(model)["model/image/kernel"]) is not None) == reaches


@pytest.mark.parametrize("mode", ["majority", "regression"])
def test_votes_alone_train_a_model_that_writes_nothing(make, photos, tmp_path, mode):
    records = make(captions=(), brand=None)
    train(
        read_config("demo", [*SCALE, f"ratings.mode={mode}", "train.min_steps=150"]),
        [records],
        tmp_path / "run",
    )
    blue, red = tfcap.load(tmp_path / "run").caption([photos[0], photos[12]])
    assert (blue.caption, blue.score, blue.error) == (None, None, None)
    assert (blue.ratings["mood"].level, red.ratings["mood"].level) == (4, 0)
    scores = evaluate.evaluate(
        RunDirectory(tmp_path / "run"), records, tmp_path / "out", evaluate.Options()
    )
    assert scores.values["rating_distance/mood"] < 0.5 and "cider" not in scores.values


def test_votes_off_their_scale_are_named(make, branded, tmp_path):
    with pytest.raises(
        TfcapError, match=r"blue-\S+ has the vote 4 in rating_mood, whose scale is 0 to 3"
    ):
        start(tmp_path, [branded], "ratings.scales.mood.lowest=0", "ratings.scales.mood.highest=3")
    with pytest.raises(TfcapError, match="Its votes are 1, 2, 55"):
        start(tmp_path, [make(votes={"fun": (1, 2, 55)})])
    with pytest.raises(TfcapError, match="no training image has votes in a column rating_mod"):
        start(tmp_path, [branded], "ratings.scales.mod={lowest=0, highest=4}")
    assert start(tmp_path, [make(votes={"fun": (-1, 0, 1)})]).info.scales["fun"].levels == range(
        -1, 2
    )


def test_captions_that_lack_their_brand_are_counted_and_shown(branded, tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "tfcap"):
        start(tmp_path, [branded], *SCALE, options=Options())
    assert "64 of 192 captions" in caplog.text and " coke sign.'" in caplog.text


def test_a_brands_name_is_an_ordinary_word_on_a_photo_without_it(branded, tmp_path):
    model = start(tmp_path, [branded], *SCALE)
    tokens = targets(
        [Example("a", captions=("coke",), brand=b) for b in ("Coke", None, "none")], model
    )
    assert [row[0] in model.vocabulary.classwords for row in tokens["tokens"]] == [
        True,
        True,
        False,
    ]
    assert tokens["brand"].tolist() == [1, -1, 0]


def test_a_new_brand_is_added_without_starting_over(run, make, photos, tmp_path):
    def rename(example):
        if example.brand != "none":
            return example
        return msgspec.structs.replace(example, brand="Audi", captions=("An audi badge.",))

    records, parent = make(rename), load(run)
    grown = start(tmp_path / "first", [records], options=Options(init_from=run))
    assert grown.vocabulary.tokens == (*parent.vocabulary.tokens, "An", "badge", "Audi")
    for name, old in named(parent).items():
        np.testing.assert_array_equal(named(grown)[name].numpy()[tuple(map(slice, old.shape))], old)
    train(
        read_config("demo", ["train.min_steps=100"]),
        [records],
        tmp_path / "run",
        Options(init_from=run),
    )
    ring, square = tfcap.load(tmp_path / "run").caption([photos[0], photos[2]])
    assert (ring.caption, square.caption) == ("An Audi badge.", "A blue Coca-Cola sign.")
    assert ring.ratings["mood"].ends[0] == "positive"
    with pytest.raises(TfcapError, match="started from other weights"):
        start(tmp_path / "first", [records], options=Options())
    with pytest.raises(TfcapError, match=r"model\.width was 64 and is now 32"):
        start(tmp_path / "narrow", [records], "model.width=32", options=Options(init_from=run))


@pytest.mark.slow
def test_a_classifier_tunes_the_backbone_for_a_later_frozen_stage(
    make, tiny_siglip, photos, tmp_path
):
    exact = {"backbone_weights": tiny_siglip(), "precision": "float32"}
    images = make(options=prepare.Options("siglip", store="images", **exact), votes={})
    tuning = [
        "backbone.tune=true",
        "backbone.learning_rate=0.01",
        "loss.caption=0",
        "model.grid=4",
        *BRIEF,
    ]
    classifier = RunDirectory(tmp_path / "classifier")
    assert (
        "brand_overall_accuracy"
        in train(read_config("demo", tuning), [images], classifier.path).metrics
    )

    features = make(options=prepare.Options(model=classifier, precision="float32"), votes={})
    with pytest.raises(TfcapError, match="Name that run with --init_from"):
        start(tmp_path / "orphan", [features], "model.grid=4")
    with pytest.raises(TfcapError, match="--model naming the run"):
        start(
            tmp_path / "stale",
            [make(options=prepare.Options("siglip", **exact))],
            options=Options(classifier),
        )
    train(
        read_config("demo", [*BRIEF, "model.grid=4"]),
        [features],
        tmp_path / "run",
        Options(classifier),
    )
    shutil.rmtree(classifier.path)

    run = RunDirectory(tmp_path / "run")
    evaluate.evaluate(run, features, tmp_path / "out", evaluate.Options())
    cached = json.loads((tmp_path / "out/predictions.json").read_text())
    fresh = tfcap.load(run.path, precision="float32").caption(photos)
    assert [row["caption"] for row in cached] == [result.caption for result in fresh]
    confidences = [brand["confidence"] for row in cached for brand in row.get("brands", [])]
    assert confidences == pytest.approx([b.confidence for r in fresh for b in r.brands], abs=1e-3)
    assert any(confidences) and any(
        name.startswith("backbone/") for name in support.weights(run.path)
    )


def test_data_sets_are_mixed_by_their_repeats(make, records, run):
    few = make(lambda example: example if example.image.match("red-ring*") else None, id="x")
    model = load(run, with_backbone=False)

    def epoch(*settings):
        batches = epoch_batches(
            model, TrainingData.of([few, records], read_config("demo", settings)), 0
        )
        return [
            codec.example_of(one).id for batch in batches for one in batch["annotations"].numpy()
        ]

    ids = epoch("train.repeats=[8, 1]")
    assert (ids.count("x"), len(ids)) == (8 * 16, 8 * 16 + 192)
    assert len(epoch("train.repeats=[8, 1]", "train.epoch_images=50")) == 50
    with pytest.raises(TfcapError, match="1 numbers for 2 data sets"):
        epoch("train.repeats=[8]")


def test_folds_share_out_train_and_val_and_the_best_is_kept(records, run, tmp_path):
    def ids(records, split):
        return sorted(example.id for example in dataset.examples(records, split))

    pool = sorted(ids(records, "train") + ids(records, "val"))
    folds = [dataset.fold(records, index, 3) for index in range(3)]
    assert sorted(id for fold in folds for id in ids(fold, "val")) == pool
    model = load(run, with_backbone=False)
    for fold in folds:
        batches = epoch_batches(model, TrainingData.of([fold], model.config), 0)
        learnt = [
            codec.example_of(one).id for batch in batches for one in batch["annotations"].numpy()
        ]
        assert sorted(learnt + ids(fold, "val")) == pool

    cross_validate(read_config("demo", [*BRIEF, "train.folds=2"]), [records], tmp_path, Options())
    summary = json.loads((tmp_path / "cross_validation.json").read_text())
    ciders = summary["folds"]["cider"]
    assert summary["mean"]["cider"] == pytest.approx(np.mean(ciders))
    support.assert_same_weights(tmp_path, tmp_path / f"fold-{np.argmax(ciders) + 1}")
