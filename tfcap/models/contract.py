"""The tests that every architecture must pass, yours too. Let pytest collect a subclass:

class TestMine(Contract):
    settings = {"architecture": "mine"}
"""

import functools
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose

from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.config import ModelConfig
from tfcap.layers.packing import take_rows
from tfcap.models import architectures
from tfcap.models.base import CaptionModel, Sizes, Tensors
from tfcap.text.vocabulary import END, PAD, START

TOKENS = np.array([[4, 5, 6, END], [7, END, PAD, PAD], [5, 5, END, PAD]], np.int32)
OWNERS = np.array([1, 0, 1], np.int32)
FEATURES = {
    "pooled": np.random.default_rng(0).normal(size=(2, 6)).astype("f4"),
    "grid": np.random.default_rng(1).normal(size=(2, 4, 6)).astype("f4"),
}
# Each token with its label's rank and type. One image has no entity, and one no object.
_NO_LABEL = [START, 0, 0]
LABELS = {
    "objects": np.array([[_NO_LABEL, [4, 1, 0], [8, 2, 0]], [_NO_LABEL, [0] * 3, [0] * 3]], "i4"),
    "entities": np.array([[_NO_LABEL, [0] * 3, [0] * 3], [_NO_LABEL, [5, 1, 2], [6, 1, 2]]], "i4"),
}
LABELS["labels"] = LABELS["entities"]
_GIVEN = FEATURES | LABELS | {"coverage": np.array([[0.2, 0.0], [0.1, 0.7]], np.float32)}

Rows = Sequence[int] | np.ndarray


def build(settings: Mapping[str, Any], arithmetic: Arithmetic = EXACT) -> CaptionModel:
    """Returns a tiny network, with the same weights each time."""
    keras.utils.set_random_seed(0)
    config = ModelConfig(**{"width": 8, "standardize": True, "init_scale": 0.8, **settings})
    model = architectures.build(config, Sizes(9, 6, 2), arithmetic)
    for name, layer in model.standardizers.items():
        layer.adapt(3 * FEATURES[name] + 1)
    return model


def features(model: CaptionModel, images: Rows = (0, 1)) -> Tensors:
    return {name: tf.gather(one, images) for name, one in _GIVEN.items() if name in model.input}


def graph_inputs(model: CaptionModel, owners: Rows = OWNERS, **changes: np.ndarray) -> Tensors:
    usual = {"tokens": TOKENS, "owners": owners, "coverage": _GIVEN["coverage"][list(owners)]}
    given = _GIVEN | usual | changes
    return {name: tf.constant(given[name]) for name in model.input}


def forced(model: CaptionModel, owners: Rows = OWNERS, **changes: np.ndarray) -> np.ndarray:
    """Returns the logits of teacher forcing."""
    return model(graph_inputs(model, owners, **changes))["logits"].numpy()


def start(model: CaptionModel, images: Rows = (0, 1)) -> tuple[Any, Any]:
    """Returns the context and the state."""
    inputs = features(model, images)
    return model.start(inputs, lambda predicted: inputs["coverage"])[1:3]


def stepwise(model: CaptionModel, tokens: tf.Tensor, images: Rows = OWNERS) -> tf.Tensor:
    """Returns the logits [N, T, V] that predict `tokens` [N, T], a step at a time."""
    (context, state), steps = start(model, images), []
    before = [tf.fill([len(images)], START), *tf.unstack(tokens, axis=1)[:-1]]
    for position, ids in enumerate(before):
        logits, state = model.step(ids, tf.constant(position), context, state)
        steps.append(logits)
    return tf.stack(steps, 1)


class Contract:
    """`settings` are those of `[model]`. Any grid must have a side of 2."""

    settings: ClassVar[Mapping[str, Any]]

    @functools.cached_property
    def model(self) -> CaptionModel:
        return build(self.settings)

    def test_stepwise_logits_equal_teacher_forced_ones(self) -> None:
        found = stepwise(self.model, tf.constant(TOKENS))
        assert_allclose(found[TOKENS != PAD], forced(self.model), atol=1e-5)

    def test_padding_and_other_captions_change_nothing(self) -> None:
        model, padded = self.model, np.pad(TOKENS, [(0, 0), (0, 3)])
        assert_allclose(forced(model, tokens=padded), forced(model), atol=1e-5)
        alone = forced(model, OWNERS[1:2], tokens=TOKENS[1:2, :2])
        assert_allclose(alone, forced(model)[4:6], atol=1e-5)

    def test_the_padding_of_labels_changes_nothing(self) -> None:
        padded = {name: np.pad(one, [(0, 0), (0, 5), (0, 0)]) for name, one in LABELS.items()}
        assert_allclose(forced(self.model, OWNERS, **padded), forced(self.model), atol=1e-5)

    def test_each_caption_reads_its_own_image(self) -> None:
        change = np.abs(forced(self.model, np.ones(3, np.int32)) - forced(self.model))
        np.testing.assert_equal(change.max(axis=1) > 1e-4, [False] * 4 + [True] * 2 + [False] * 3)

    def test_beams_share_their_context_and_read_their_own_ancestors(self) -> None:
        (context, state), chance = start(self.model), np.random.default_rng(0)
        images, written = [0, 0, 0, 1, 1, 1], np.full((6, 1), START, np.int32)
        state = take_rows(state, images)
        for position in range(4):
            ids = tf.constant(written[:, -1])
            logits, state = self.model.step(ids, tf.constant(position), context, state)
            alone = stepwise(self.model, tf.constant(np.roll(written, -1, 1)), images)
            assert_allclose(logits, alone[:, -1], atol=1e-5)
            parents = chance.integers(3, size=6) + np.repeat([0, 3], 3)
            written = np.column_stack([written[parents], chance.integers(4, 8, 6, np.int32)])
            state = take_rows(state, parents)

    def test_the_embedding_needs_no_captions(self) -> None:
        expected = self.model(graph_inputs(self.model))["embedding"]
        assert_allclose(self.model.start(features(self.model)).embedding, expected, atol=1e-6)

    def test_it_is_traced_for_any_batch_and_in_bfloat16(self) -> None:
        mixed, expected = build(self.settings, Arithmetic("mixed_bfloat16")), forced(self.model)
        specs = {name: tf.TensorSpec(one.shape, one.dtype) for name, one in mixed.input.items()}

        @tf.function(input_signature=[specs], autograph=False)
        def both(inputs: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
            return mixed(inputs)["logits"], stepwise(mixed, tf.constant(TOKENS[:, :1]))

        whole, first = both(graph_inputs(mixed))
        assert_allclose(whole, expected, atol=0.25)
        assert_allclose(first[:, 0], expected[[0, 4, 6]], atol=0.25)

    def test_its_weights_have_the_same_names_each_time(self) -> None:
        """A run stores them by name, so each layer that has any needs a name of its own."""
        first, second = ([one.path for one in build(self.settings).weights] for _ in range(2))
        np.testing.assert_equal(sorted(first), sorted(set(second)))

    def test_keras_saves_and_loads_it(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(f"{folder}/model.keras")
            loaded = keras.saving.load_model(f"{folder}/model.keras")
        assert_allclose(forced(loaded), forced(self.model))
        found = stepwise(loaded, tf.constant(TOKENS))
        assert_allclose(found[TOKENS != PAD], forced(self.model), atol=1e-5)
