"""tfcap's side of each contest, through the functions that its commands call."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import tfcap
from tfcap.compute import arithmetic, runtime, threads
from tfcap.photos.images import read_bytes
from tfcap.readers.configs import read_config
from tfcap.records.manifest import Records
from tfcap.runs.directory import RunDirectory
from tfcap.schema.backbones import BackboneId
from tfcap.schema.run_info import FORMAT_VERSION, RunInfo
from tfcap.text.vocabulary import END, Vocabulary
from tools.benchmarks.worker import Work, batched, warmed

_LABELS = 8  # Of two tokens each, in both sources.
_STEPS = 40


def decode(shape: dict[str, int], batch: int, labels: bool, precision: str) -> Work:
    """From features to sentences, with random weights that never end a caption early."""
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.captioning import generation
    from tfcap.captioning.model import Model
    from tfcap.records.batches import padded
    from tfcap.runs.weights import named

    grid = round((shape["places"] - 1 - 4 * _LABELS * labels) ** 0.5)
    settings = [f"model.{key}={shape[key]}" for key in ("width", "layers", "heads", "feed_forward")]
    settings += [f"model.grid={grid}", f"model.encoders.image.heads={shape['heads']}"]
    settings += [f"search.beam_size={shape['beams']}", f"search.max_length={shape['steps'] - 1}"]
    settings += ["labels.mode=name"] + ['model.sources=["image"]'] * (not labels)
    config = read_config("multi_encoder_paper", settings)
    reserved = Vocabulary().tokens
    words = [f"w{index}" for index in range(shape["tokens"] - len(reserved))]
    vocabulary = Vocabulary((*reserved, *words)).typed([], False)
    info = RunInfo(FORMAT_VERSION, BackboneId("none", "", ""), shape["width"], [], {})
    plan = arithmetic.for_captioning(precision, False, config.search.int8)
    model = Model.build(config, vocabulary, info, plan.network)
    random = np.random.default_rng(0)
    for weight in model.network.trainable_weights:  # Zeros and ones could be optimised away.
        weight.assign_add(random.normal(0, 1e-3, weight.shape).astype(np.float32))
    bias = named(model)["model/words/bias"]
    bias.assign(np.where(np.arange(len(vocabulary)) == END, -100, 0))

    given = {
        name: random.standard_normal((batch, *size), np.float32)
        for name, size in model.feature_shapes.items()
    }
    for name in ("object_labels", "entity_labels"):
        pairs = random.choice(words, (batch, _LABELS * labels, 2))
        given[name] = padded([list(map(" ".join, row)) for row in pairs])
    generate = generation.generator(model, config.search)

    def work() -> tuple[int, int]:
        return batch, min(len(one.split()) + 1 for one in generate(given)["captions"].numpy()[:, 0])

    return warmed(work)


def search(
    run: str,
    features: str,
    batch: int,
    precision: str,
    settings: dict[str, Any],
    entities: Sequence[str] = (),
) -> Work:
    """From pooled features to sentences, with a trained model. `entities` are required."""
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.captioning import generation
    from tfcap.records.batches import padded
    from tfcap.runs.loading import load

    model = load(
        RunDirectory.trained(run), arithmetic.for_captioning(precision, False), with_backbone=False
    )
    generate = generation.generator(model, msgspec.structs.replace(model.config.search, **settings))
    batches = []
    for pooled in batched(np.load(features), batch):
        names = padded([entities] * len(pooled))
        given = {"object_labels": padded([()] * len(pooled)), "entity_labels": names}
        batches.append(
            given | {"pooled": pooled} | ({"required": names != b""} if entities else {})
        )

    def work() -> tuple[int, list[str]]:
        texts = [one.decode() for own in batches for one in generate(own)["captions"].numpy()[:, 0]]
        return len(texts), texts

    return warmed(work, 1)


def backbone(photos: list[str], precision: str) -> Work:
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.schema.backbones import BATCH_SIZE
    from tfcap.vision import pixels
    from tfcap.vision.backbone import Backbone

    network = Backbone("siglip", None, arithmetic.for_labelling(precision))
    encode, paths = network.encoder(), list(map(Path, photos))

    def work(paths: Sequence[Path] = paths) -> tuple[int, list[np.ndarray]]:
        batches = pixels.in_batches(paths, read_bytes, network.size, BATCH_SIZE)
        rows = (row for batch in batches for _, row in pixels.apply(encode, batch))
        return len(paths), [row["pooled"] for row in rows if isinstance(row, dict)]

    work(paths[:BATCH_SIZE])
    return work


def caption(photos: list[str], batch: int, model: str = "starter", shared: bool = True) -> Work:
    """If the cores are `shared`, it is as in a command."""
    if shared:
        threads.share_cores()
    loaded = tfcap.load(model)
    loaded.caption(photos[: min(batch, 2)])

    def work() -> tuple[int, list[str]]:
        rows = [row for some in batched(photos, batch) for row in loaded.caption(some)]
        return len(rows), [row.caption or "" for row in rows]

    return work


def saved_model(folder: str, photos: list[str], batch: int) -> Work:
    runtime.start_tensorflow()
    import tensorflow as tf

    model = tf.saved_model.load(folder)

    def work(photos: Sequence[str] = photos) -> tuple[int, None]:
        for some in batched(photos, batch):
            files = tf.constant([Path(photo).read_bytes() for photo in some])
            model.signatures["serving_default"](image=files)
        return len(photos), None

    work(photos[:2])
    return work


def train(records: str, settings: list[str], batches: str) -> Work:
    """Times the input pipeline too, and leaves its `batches` for the peer."""
    runtime.start_tensorflow()
    from tfcap.training import adaptation, setup
    from tfcap.training.batches import epoch_batches
    from tfcap.training.data import TrainingData
    from tfcap.training.optimization import Learner

    config, options = read_config("multi_encoder", settings), setup.Options()
    data = TrainingData.of([Records.open(records)], config)
    with tempfile.TemporaryDirectory() as folder:
        model = setup.initial_model(RunDirectory(Path(folder)), config, data, options)
    adaptation.adapt(model, data)
    first = epoch_batches(model, data, 0).take(_STEPS)
    arrays: dict[str, np.ndarray] = {}
    for index, batch in enumerate(first):
        features = np.concatenate([batch["pooled"][:, None], batch["grid"]], 1)
        own = {"features": features, "tokens": batch["tokens"], "owners": batch["owners"]}
        arrays |= {f"{key}{index}": value for key, value in own.items()}
    np.savez(batches, allow_pickle=False, **arrays)
    learner = Learner(model, first.element_spec)

    def work() -> tuple[int, list[float]]:
        steps = [(len(batch["owners"]), float(learner.step((batch,), 0.1)[1])) for batch in first]
        return sum(count for count, _ in steps), [norm for _, norm in steps]

    return warmed(work, 1)


def score(corpus: str) -> Work:
    predictions, references = json.loads(Path(corpus).read_bytes())
    keys = ("bleu_1", "bleu_2", "bleu_3", "bleu_4", "rouge_l", "cider")
    tfcap.score(["a dog runs"], [["a cat sits"]])

    def work() -> tuple[int, list[float]]:
        values = tfcap.score(predictions, references, resamples=0).values
        return len(predictions), [values[key] for key in keys]

    return work


def matrix_peak(precision: str) -> Work:
    """Counts operations: two for each multiply-add of a large product with constant weights."""
    runtime.start_tensorflow()
    import tensorflow as tf

    rows, width = 4096, 2048
    x = tf.cast(tf.random.normal((rows, width)), precision)
    weights = x[:width].numpy()
    product = tf.function(lambda x: tf.nn.bias_add(x @ weights, weights[0]))
    return warmed(lambda: (2 * rows * width**2, product(x).shape[0]))
