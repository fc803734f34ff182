"""Teaching a model's checker, from the embeddings of text that its records hold."""

import keras
import numpy as np
import tensorflow as tf

from tfcap import progress
from tfcap.captioning.model import Model
from tfcap.records import codec
from tfcap.records.batches import in_order
from tfcap.records.manifest import Records
from tfcap.schema.example import Split
from tfcap.text.vocabulary import PAD
from tools.starter.slots import shows_anyone

_BATCH, _RATE = 256, 0.002


def teach(model: Model, records: Records, epochs: int, dtype: tf.DType = tf.float32) -> float:
    """Returns the share of the held-out embeddings' variance that the checker then explains."""
    checker, noise = model.checker, model.config.memory.noise
    assert checker is not None
    train, held_out = (_read(model, records, split) for split in ("train", "val"))
    chance, count = np.random.default_rng(0), len(train[0])
    steps = epochs * -(-count // _BATCH)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=_RATE, warmup_steps=steps // 20
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.01, beta_2=0.98)
    optimizer.build(checker.trainable_weights)

    @tf.function(reduce_retracing=True, autograph=False)
    def step(ids: tf.Tensor, points: tf.Tensor, people: tf.Tensor) -> None:
        blur = noise * tf.random.normal(tf.shape(points))
        recalled = tf.math.l2_normalize(tf.math.l2_normalize(points, 1) + blur, 1)
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(checker.embed(ids, dtype) - points), 1)
            loss += tf.nn.sigmoid_cross_entropy_with_logits(people, checker.people(recalled))
        gradients = tape.gradient(loss, checker.trainable_weights)
        optimizer.apply(list(map(tf.convert_to_tensor, gradients)), checker.trainable_weights)

    lengths = (train[0] != PAD).sum(1)
    with progress.bar(None, "Distilling", "step", steps) as bar:
        for _ in range(epochs):
            by_length = np.argsort(lengths + chance.random(count))
            for start in chance.permutation(range(0, count, _BATCH)):
                ids, *targets = (one[by_length[start : start + _BATCH]] for one in train)
                step(ids[:, : (ids != PAD).sum(1).max()], *targets)
                bar.update()
    ids, points, _ = held_out
    return float(1 - np.square(checker.embed(ids) - points).sum() / np.square(points).sum())


def _read(model: Model, records: Records, split: Split) -> tuple[np.ndarray, ...]:
    """Returns the captions' tokens, their scenes' points, and whether those show anyone."""
    assert model.memory is not None
    rows, points, people = [], [], []
    for batch in in_order(records, split, model.fields):
        points.append(model.memory.points(batch["text"]).numpy())
        for example in map(codec.example_of, batch["annotations"].numpy()):
            (caption,) = example.captions
            rows.append(model.vocabulary.encode(caption, entities=example.entities))
            people.append(shows_anyone((example.alt_text or caption).lower()))
    ids = keras.utils.pad_sequences(rows, padding="post", value=PAD)
    return ids, np.concatenate(points), np.array(people, np.float32)
