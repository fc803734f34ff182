"""Raising the captions that earn more CIDEr: the model's own, or the references.

In self-critical training (Rennie et al. 2017) they are the search's beams, each measured against
the mean of its image's (Cornia et al. 2020). Shapes: B images, N references, K beams.
"""

import numpy as np
import tensorflow as tf

from tfcap.captioning import generation
from tfcap.captioning.model import Model
from tfcap.metrics.coverage import coverage
from tfcap.metrics.reward import Reward
from tfcap.models.base import Tensors
from tfcap.records import codec
from tfcap.text.vocabulary import PAD

# CIDEr alone would teach the model to ignore its knobs. So each image draws its boosts, and a
# caption also earns its coverage times this and the boost's logarithm, which is 0 at a boost of 1.
_KNOB_REWARD = 10.0
_BOOSTS = (1.0, 1.0, 1.0, 1 / 1.5, 1.5)


def own_captions(model: Model, batch: Tensors, reward: Reward) -> Tensors:
    """Returns B*K captions as `tokens`, `owners`, any `coverage`, `rewards` and `advantages`."""
    search, first = model.config.search.beams_alone(), batch["first"]
    draws = tf.random.stateless_uniform(
        (first + tf.size(batch["annotations"]), 2), batch["seed"], 0, len(_BOOSTS), tf.int32
    )[first:]
    boosts = tf.gather(_BOOSTS, draws * int(model.config.model.coverage))
    start, _, beams, captions = generation.write(
        model, batch | {"boosts": boosts}, search, search.beam_size
    )

    def earn(*arrays: np.ndarray) -> np.ndarray:
        captions, annotations, objects, boosts = arrays
        texts = [[caption.decode() for caption in row] for row in captions]
        examples = list(map(codec.example_of, annotations))
        rewards = reward(texts, [example.captions for example in examples])
        for row, (example, labels) in enumerate(zip(examples, objects, strict=True)):
            given = [label.decode() for label in labels], [one.name for one in example.entities]
            scores = np.nan_to_num([coverage(text, *given) for text in texts[row]])
            bonus = _KNOB_REWARD * scores @ np.log(boosts[row])
            # A broken ending earns 0, and must stay last.
            rewards[row] += (bonus - bonus.min()) * (rewards[row] > 0)
        return rewards.astype(np.float32)

    known = [captions, batch["annotations"], batch["object_labels"], boosts]
    rewards = tf.numpy_function(earn, known, tf.float32, stateful=False)
    rewards = tf.ensure_shape(rewards, (None, search.beam_size))
    owners = tf.repeat(tf.range(tf.shape(rewards)[0]), search.beam_size)
    ids = tf.where(tf.math.is_finite(beams.scores)[..., None], beams.ids, PAD)
    found = {
        "tokens": tf.reshape(ids, (-1, tf.shape(ids)[2])),
        "owners": owners,
        "rewards": tf.reshape(rewards, [-1]),
        "advantages": tf.reshape(rewards - tf.reduce_mean(rewards, 1, keepdims=True), [-1]),
    }
    target = start.coverage
    return found if target is None else found | {"coverage": tf.gather(target, owners)}


def consensus_weights(batch: Tensors, reward: Reward, share: float) -> tf.Tensor:
    """Returns [N]: more for the references that agree with their image's others (Phan et al. 2017).

    Each image keeps its weight, of which `share` is dealt out by reward and the rest evenly.
    """

    def weigh(annotations: np.ndarray) -> np.ndarray:
        groups = [codec.example_of(one).captions for one in annotations]
        held_out = [[caption] for group in groups for caption in group]
        others = [(*group[:i], *group[i + 1 :]) for group in groups for i in range(len(group))]
        owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        rewards = reward(held_out, others).reshape(-1) + 1e-6
        means = np.bincount(owners, rewards)[owners] / np.bincount(owners)[owners]
        weights = 1 - share + share * rewards / means
        return np.array(weights if len(weights) else [0], np.float32)  # 0 for the row of padding.

    weights = tf.numpy_function(weigh, [batch["annotations"]], tf.float32, stateful=False)
    return tf.ensure_shape(weights, [None])
