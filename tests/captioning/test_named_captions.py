"""The multi-encoder model from records to captions, on drawings that have a maker's name."""

import json
import random
import re

import msgspec
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tfcap
from tests import support
from tfcap.captioning import labels
from tfcap.config import MAX_LABELS
from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate, measure
from tfcap.export.saved_model import export
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.records.batches import padded
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.schema.example import Entity
from tfcap.schema.results import Name
from tfcap.training import setup
from tfcap.training.trainer import train

SMALL = [
    *("model.width=32", "model.layers=1", "model.feed_forward=64", "model.dropout=0"),
    *("model.grid=0", "text.subwords=400", "optimizer.learning_rate=0.01"),
    *("train.batch_size=32", "train.epochs=1", "train.min_steps=350", "search.beam_size=3"),
]
FLOAT32 = setup.Options(precision="float32")
HARD_NAMES = [
    "Zoë Ødegård",
    "M&M's",
    "東京タワー",
    "<PERSON>",
    "=1+1",
    "red",
    "Long " * 60 + "Name",
]


@pytest.fixture(scope="module")
def named(table, tmp_path_factory):
    """Half of the captions name the maker. Half say `plain`, which is always a label."""
    chance, examples = random.Random(0), []
    for example in read_annotations(table).examples:
        colour, shape = example.id.split("-")[:2]
        maker = "".join(chance.choices("aeioklmnrst", k=5)).title()
        # So small a model spells a new name rightly on some processors and not on others.
        maker = "Tesla" if chance.random() < 0.1 else maker
        captions = [
            f"A {plain}{colour} {shape}{by}."
            for plain in ("", "plain ")
            for by in ("", f" by {maker}")
        ]
        known = {"objects": ("plain", shape), "entities": (Entity("PERSON", maker),)}
        examples.append(msgspec.structs.replace(example, captions=tuple(captions), **known))
    folder = tmp_path_factory.mktemp("named")
    return prepare(Annotations(examples), folder, Options("thumbnail")).records


@pytest.fixture(scope="module")
def typed(named, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    train(read_config("multi_encoder", SMALL), [named], folder, FLOAT32)
    return folder


@pytest.fixture(scope="module")
def spelling(named, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spelling")
    settings = [*SMALL, "labels.mode=name", "model.copy=true"]
    train(read_config("multi_encoder", settings), [named], folder, FLOAT32)
    return folder


@pytest.fixture(scope="module", params=["typed", "spelling"])
def run(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def captioner(run):
    return tfcap.load(run, precision="float32")


def label_table(path, rows):
    lines = (json.dumps({"image": str(image), **cells}) for image, cells in rows.items())
    path.write_text("\n".join(lines))
    return path


def test_each_knob_moves_its_own_coverage(typed, named, tmp_path):
    def coverage(**boosts):
        options = evaluate.Options(scoring=measure.Options(resamples=0), **boosts)
        values = evaluate.evaluate(RunDirectory(typed), named, tmp_path, options).values
        return values["object_coverage"], values["entity_coverage"]

    few, many = (
        coverage(object_boost=0.6, entity_boost=0),
        coverage(object_boost=1.4, entity_boost=0),
    )
    assert many[0] > 1.3 * few[0] and many[1] == few[1] == 0
    assert coverage(entity_boost=2.5)[1] == 1


def test_an_offered_name_is_used_and_carries_its_source(captioner, photos, tmp_path):
    rows = {photos[0]: {"objects": ["plain"], "entities": ["PERSON:Tesla"]}}
    path = label_table(tmp_path / "labels.jsonl", rows)
    listed, unlisted = captioner.caption(photos[:2], labels=path, entity_boost=3)
    assert listed.caption.endswith(" by Tesla.") and unlisted.names == []
    assert listed.names == [Name("Tesla", "PERSON", "labels")]
    assert captioner.caption(photos[0], labels=path, entity_boost=0)[0].names == []
    insisted = captioner.caption(photos[0], labels=path, entity_boost=0, require_labels=True)
    assert insisted[0].names == listed.names


@pytest.mark.parametrize("name", HARD_NAMES, ids=lambda name: name[:12])
def test_any_name_of_any_type_appears_whole(captioner, photos, name):
    (result,) = captioner.caption(photos[0], entities=[f"person:{name}", ("SHIP", "Fram")])
    assert name in result.caption and "Fram" in result.caption
    assert result.names == [Name(name, "PERSON", "entity"), Name("Fram", "SHIP", "entity")]


def test_too_many_labels_are_cut_by_rank_and_too_many_names_are_an_error(
    captioner, photos, tmp_path
):
    entities = [f"PERSON:Maker {number}" for number in range(40)]
    objects = ["plain", *(f"thing {number}" for number in range(40))]
    cut = {"entities": entities[:MAX_LABELS], "objects": objects[:MAX_LABELS]}
    first, second = (
        captioner.caption(photos[0], labels=label_table(tmp_path / "a.jsonl", {photos[0]: row}))
        for row in ({"entities": entities, "objects": objects}, cut)
    )
    assert first == second
    (result,) = captioner.caption(photos[0], entities=entities)
    assert result.caption is None and "at most 32 names" in result.error


def test_a_neighbours_labels_change_nothing(captioner, photos, tmp_path):
    rows = {
        photo: {"objects": ["plain"] * index, "entities": [f"PERSON:{n}" for n in "ABC"[:index]]}
        for index, photo in enumerate(photos[:4])
    }
    options = {"labels": label_table(tmp_path / "a.jsonl", rows), "require_labels": True}
    alone = [captioner.caption(photo, **options)[0] for photo in rows]
    together = captioner.caption(list(rows), **options)
    assert [one.caption for one in together] == [one.caption for one in alone]
    assert [one.score for one in together] == pytest.approx([one.score for one in alone], abs=2e-4)


def test_the_saved_model_takes_labels_and_boosts(run, captioner, photos, tmp_path):
    export(
        load(RunDirectory(run)),
        tmp_path,
        check=bool(captioner._model.config.model.copy),
    )
    rows = {photo: {"objects": ["plain"], "entities": ["PERSON:Tesla"]} for photo in photos[:2]}
    options = {"labels": label_table(tmp_path / "a.jsonl", rows), "object_boost": 1.5}
    expected = [
        *captioner.caption(photos[0], entities="PERSON:Zoë", entity_boost=3, **options),
        *captioner.caption(photos[1], entity_boost=3, **options),
    ]
    given = {
        "image": [photo.read_bytes() for photo in rows],
        "entities": [["person: Zoë"], [""]],
        "offers": [["PERSON:Tesla"]] * 2,
        "objects": [["plain", ""]] * 2,
        "object_boost": [1.5] * 2,
        "entity_boost": [3.0] * 2,
    }
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.loader.load(session, ["serve"], str(tmp_path / "1"))
        signature = loaded.signature_def["with_labels"]
        served = session.run(
            {key: output.name for key, output in signature.outputs.items()},
            {signature.inputs[key].name: value for key, value in given.items()},
        )
    assert [caption.decode() for caption in served["caption"]] == [r.caption for r in expected]
    assert served["score"] == pytest.approx([one.score for one in expected], abs=2e-4)
    assert served["error"].tolist() == [b"", b""]
    for result, names, sources in zip(expected, served["names"], served["sources"], strict=True):
        pairs = [(f"{one.type}:{one.name}".encode(), one.source.encode()) for one in result.names]
        assert pairs == [pair for pair in zip(names, sources, strict=True) if any(pair)]
        assert {one.name for one in result.names} == set(re.findall("Zoë|Tesla", result.caption))


def test_the_command_takes_names_labels_and_boosts(typed, photos, tmp_path):
    path = label_table(tmp_path / "a.jsonl", {photos[0]: {"objects": ["plain"]}})
    flags = [f"--labels={path}", "--entity=PERSON:Ada", "--object_boost=1.5", "--entity_boost=1.2"]
    child = support.run("caption", photos[0], f"--model={typed}", *flags)
    assert child.returncode == 0 and re.fullmatch("Running on the .*\n", child.stderr)
    assert json.loads(child.stdout)["names"] == [
        {"name": "Ada", "type": "PERSON", "source": "entity"}
    ]


def test_a_model_without_labels_says_what_it_cannot_do(trained, photos, tmp_path):
    captioner = tfcap.load(trained)
    with pytest.raises(TfcapError, match="no coverage control"):
        captioner.caption(photos[0], entity_boost=1.5)
    path = label_table(tmp_path / "a.jsonl", {photos[0]: {"objects": ["plain"]}})
    with pytest.raises(TfcapError, match="reads no labels"):
        captioner.caption(photos[0], labels=path)
    with pytest.raises(TfcapError, match="no labels to require"):
        captioner.caption(photos[0], require_labels=True)
    assert "only its own words" in captioner.caption(photos[0], entities="PERSON:Ada")[0].error


def test_label_tokens_by_hand(typed):
    model = load(RunDirectory(typed), with_backbone=False)
    batch = {
        "object_labels": padded([["", "ring", "red square"], []]),
        "entity_labels": padded([["SHIP:Fram", "actor:Ada", "PERSON:ada"], []]),
    }
    found = labels.sources(model, tf.nest.map_structure(tf.constant, batch))
    ring, red, square, _ = model.vocabulary.encode("ring red square")
    anything, person = model.vocabulary.slots
    nothing = [[1, 0, 0], *[[0, 0, 0]] * 3]
    objects = [[1, 0, 0], [ring, 1, 0], [red, 2, 0], [square, 2, 0]]
    assert found["objects"].numpy().tolist() == [objects, nothing]
    entities = [[1, 0, 0], [anything, 1, 1], [person, 2, 2], [0, 0, 0]]
    assert found["entities"].numpy().tolist() == [entities, nothing]


def test_tensorboard_shows_the_gates_and_the_regressors_errors(typed):
    tags = EventAccumulator(str(typed / "tensorboard")).Reload().Tags()["tensors"]
    wanted = ["gates/image_layer_0", "gates/entities_layer_0", "object_coverage_loss"]
    assert {f"{group}/{one}" for group in ("train", "validation") for one in wanted} <= set(tags)


@pytest.mark.slow
def test_the_regressors_change_no_other_weight_in_training(named, tmp_path, monkeypatch):
    config = read_config("multi_encoder", [*SMALL, "train.min_steps=0", "optimizer.clip_norm=0.01"])
    train(config, [named], tmp_path / "first", FLOAT32)
    true_loss = tfcap.training.losses.coverage_loss
    monkeypatch.setattr(tfcap.training.losses, "coverage_loss", lambda a, b: true_loss(100 * a, b))
    train(config, [named], tmp_path / "second", FLOAT32)
    first, second = support.weights(tmp_path / "first"), support.weights(tmp_path / "second")
    changed = {name for name in first if not np.allclose(first[name], second[name], atol=1e-6)}
    assert changed == {"model/regressors_linear/kernel", "model/regressors_linear/bias"}


def test_self_critical_training_raises_cider(records, tmp_path):
    settings = ["train.epochs=1", "train.min_steps=0", "optimizer.schedule=constant"]
    before = train(
        read_config("demo", [*settings, "train.min_steps=30"]), [records], tmp_path / "a"
    )
    settings += ["loss.caption=0", "loss.self_critical=1", "train.min_steps=120"]
    config = read_config("demo", [*settings, "optimizer.learning_rate=0.003"])
    with pytest.raises(TfcapError, match="already writes"):
        train(config, [records], tmp_path / "b")
    after = train(config, [records], tmp_path / "b", setup.Options(RunDirectory(tmp_path / "a")))
    assert after.metrics["cider"] > before.metrics["cider"] + 0.3


@pytest.mark.slow
def test_the_papers_preset_trains_and_decodes(table, photos, tmp_path):
    examples = [
        msgspec.structs.replace(one, objects=("shape",), entities=(Entity("HUE", "red"),))
        for one in read_annotations(table).examples[::20]
    ]
    records = prepare(Annotations(examples), tmp_path / "data", Options(store="images")).records
    settings = ["backbone.name=thumbnail", "train.epochs=1", "search.max_length=6"]
    train(read_config("multi_encoder_paper", settings), [records], tmp_path / "run")
    (result,) = tfcap.load(tmp_path / "run").caption(photos[0], entities="HUE:crimson")
    assert "crimson" in result.caption
    shapes = {name: one.shape for name, one in support.weights(tmp_path / "run").items()}
    assert shapes["model/decoder_5_feed_in/kernel"] == (512, 2048)
    assert shapes["model/objects_encoder_2_self_in/kernel"] == (512, 1536)
