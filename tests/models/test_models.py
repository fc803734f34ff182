"""Our architectures: the contract, and the parts against the papers and against Keras."""

import re

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfcap import plugins
from tfcap.compute.arithmetic import Arithmetic, floats, has_onednn
from tfcap.layers import base
from tfcap.layers.lstm import PackedLSTM
from tfcap.layers.packing import Evenly, Packing
from tfcap.layers.parts import Dropout
from tfcap.models import architectures
from tfcap.models.contract import (
    FEATURES,
    LABELS,
    TOKENS,
    Contract,
    build,
    forced,
    graph_inputs,
    stepwise,
)
from tfcap.text.vocabulary import PAD

SMALL = {"architecture": "multi_encoder", "layers": 2, "heads": 2, "feed_forward": 12}
FULL = SMALL | {"sources": ("image", "objects", "entities"), "grid": 2, "coverage": True}
CONFIGS = [
    {"architecture": "show_and_tell"},
    {"image_at_every_step": True, "grid": 2},
    {"architecture": "top_down", "grid": 2},
    SMALL | {"gate": "none"},
    SMALL | {"sources": ("labels",), "gate": "none"},
    FULL,
    FULL | {"gate": "vector", "copy": True},
]


@pytest.fixture(scope="module", params=CONFIGS, ids=lambda one: "-".join(map(str, one.values())))
def settings(request):
    return request.param


@pytest.fixture(scope="module")
def model(settings):
    return build(settings)


def graph(model):
    return model(graph_inputs(model))


class TestContract(Contract):
    @pytest.fixture(autouse=True)
    def each_architecture(self, settings, model):
        self.settings, self.model = settings, model


def test_the_contract_covers_every_architecture():
    covered = {one.get("architecture", "show_and_tell") for one in CONFIGS}
    assert covered == set(architectures.ARCHITECTURES) == set(plugins.ARCHITECTURES.built_in)


def test_the_summary_follows_the_papers_figure():
    printed = []
    build(FULL).summary(printed.append)
    rows = {row[0]: row[1:] for row in (re.split("  +", one) for one in printed[0].split("\n"))}
    assert rows["image_encoder"][:2] == ["Encoder 1/4", "image"]
    assert rows["decoder"][0] == "Decoder 2/2, scalar gates"
    assert {f"{one}_encoder" for one in FULL["sources"]} < set(rows["decoder"][1].split(", "))
    assert rows[rows["logits"][1]] == ["Words", "decoder", "shared"]
    assert list(rows).index("entities_encoder") < list(rows).index("decoder")


def test_the_packed_lstm_equals_keras_in_outputs_and_gradients():
    packed, padded = PackedLSTM(5, 0.8), keras.layers.LSTM(5, return_sequences=True)
    steps, real = tf.random.stateless_normal((3, 5, 5), (1, 2)), TOKENS != PAD
    padded.build(steps.shape)
    padded.set_weights(packed.get_weights())
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(steps)
        ours = packed(steps[:, 0], steps[:, 1:][real], TOKENS) ** 3
        theirs = padded(steps)[:, 1:][real] ** 3
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    found = tape.gradient(ours, [steps, *packed.weights])
    for one, other in zip(found, tape.gradient(theirs, [steps, *padded.weights]), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("settings", [FULL, {"architecture": "top_down", "grid": 2}])
def test_regions_of_zeros_are_padding(settings):
    model, grid = build(settings), FEATURES["grid"].copy()
    grid[:, 3] = 0
    before = forced(model, grid=grid)
    (places,) = (weight for weight in model.weights if weight.path == "image/places")
    places.assign_add(np.outer([0, 0, 0, 1], np.arange(8)))
    np.testing.assert_allclose(forced(model, grid=grid), before, atol=1e-5)


def test_labels_have_a_rank_but_no_position():
    model, objects = build(FULL), LABELS["objects"]
    np.testing.assert_allclose(forced(model, objects=objects[:, ::-1]), forced(model), atol=1e-5)
    reranked = np.dstack([objects[..., 0], objects[:, [0, 2, 1], 1], objects[..., 2]])
    assert np.abs(forced(model, objects=reranked) - forced(model)).max() > 1e-3


def test_the_regressors_and_the_transformer_send_each_other_no_gradient():
    model = build(FULL)
    for weight in model.detached_weights:  # From 0, a kernel would pass no gradient anyway.
        weight.assign(tf.ones_like(weight) / 9)
    with tf.GradientTape(persistent=True) as tape:
        outputs = graph(model)
    regressors = {weight.path for weight in model.detached_weights}
    for output, reached in [("coverage", regressors), ("logits", None)]:
        gradients = tape.gradient(outputs[output], model.trainable_weights)
        found = {
            w.path for w, g in zip(model.trainable_weights, gradients, strict=True) if g is not None
        }
        assert found == (reached or {w.path for w in model.trainable_weights} - regressors)


def test_a_boost_survives_the_first_norm():
    # With one score at 0, a boost only scales the start token, which a norm alone would undo.
    model, scores = build(FULL), np.array([[0.15, 0.0]] * 3, np.float32)
    change = np.abs(forced(model, coverage=1.5 * scores) - forced(model, coverage=scores))
    assert (change.max(axis=1) > 1e-3).all()


def test_the_gates_follow_equations_3_and_4():
    block = build(FULL).get_layer("decoder").blocks[0]
    chance = np.random.default_rng(0)
    rows = tf.constant(chance.normal(size=(2, 8)), tf.float32)
    # Attention over one place returns that place's value.
    encoded = [tf.constant(chance.normal(size=(2, 1, 8)), tf.float32) for _ in range(3)]
    results = [
        out(into(source[:, 0])[:, 8:]).numpy()
        for into, out, source in zip(block.source_in, block.source_out, encoded, strict=True)
    ]
    gates = np.tanh(np.hstack(results) @ block.gates.kernel.numpy() + block.gates.bias.numpy())
    expected = rows + sum(gates[:, [index]] * result for index, result in enumerate(results))
    memories = block.remember(encoded, [tf.ones((2, 1), tf.bool)] * 3)
    np.testing.assert_allclose(block.source_attention(rows, Evenly(2), memories)[0], expected, 1e-4)


def test_the_encoder_equals_keras_layers_in_outputs_and_gradients():
    block = (encoder := build(FULL).get_layer("image_encoder")).blocks[0]
    x, real = tf.random.stateless_normal((2, 3, 8), (3, 4)), np.array([[1, 1, 0], [1, 1, 1]], bool)
    attention = keras.layers.MultiHeadAttention(4, 2)
    attention.build(x.shape, x.shape)
    kernels, biases = (np.split(weight.numpy(), 3, -1) for weight in block.self_in.weights)
    ours = [
        *(one for pair in zip(kernels, biases, strict=True) for one in pair),
        *block.self_out.get_weights(),
    ]
    attention.set_weights(
        [a.reshape(b.shape) for a, b in zip(ours, attention.weights, strict=True)]
    )
    norm = keras.layers.LayerNormalization(epsilon=1e-6)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = x + attention(norm(x), norm(x), attention_mask=np.repeat(real[:, None], 3, 1))
        y = norm(y + tf.nn.relu(norm(y) @ block.feed_in.kernel) @ block.feed_out.kernel) ** 3
        found = encoder(x, tf.constant(real)) ** 3
    np.testing.assert_allclose(found, y, atol=1e-4)
    np.testing.assert_allclose(tape.gradient(found, x), tape.gradient(y, x), atol=1e-3)


def test_packing_has_the_gradient_of_a_plain_gather():
    packing = Packing.of(tf.constant([1, 0, 1, 1, 0]), 3, 7)
    rows = tf.random.stateless_normal((7, 2), (5, 6))
    assert packing.rows.numpy().tolist() == [[1, 4, 7, 7], [0, 2, 3, 7], [7, 7, 7, 7]]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(rows)
        ours = packing.ungroup(tf.cumsum(packing.group(rows), 1)) ** 2
        plain = tf.cumsum(tf.gather(tf.pad(rows, [[0, 1], [0, 0]]), packing.rows), 1)
        plain = tf.gather(tf.reshape(plain, (-1, 2)), [4, 0, 5, 6, 1]) ** 2
    np.testing.assert_allclose(ours, np.pad(plain, [(0, 2), (0, 0)]))
    expected = tape.gradient(plain, rows)
    np.testing.assert_allclose(tape.gradient(ours, rows), expected, atol=1e-6)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = Dropout(0.25, "dropout"), tf.ones((301, 333))
    first, second = dropout(ones, training=True).numpy(), dropout(ones, training=True).numpy()
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).mean() == pytest.approx(0.25**2, abs=0.01)
    assert (dropout(ones).numpy() == 1).all()


@pytest.mark.parametrize(
    ("policy", "int8", "gap"),
    [("float32", False, 1e-4), ("mixed_bfloat16", False, 0.25), ("float32", True, 0.25)],
)
def test_the_graph_for_frozen_weights_gives_the_teacher_forced_logits(
    model, settings, policy, int8, gap, monkeypatch
):
    if int8 and not has_onednn():
        pytest.skip("The processor has no AVX2.")
    monkeypatch.setattr(base, "_FEWEST_FOR_INT8", 0)
    onednn = has_onednn() and policy.endswith(("float32", floats("auto")))
    frozen = build(settings, Arithmetic(policy, frozen=True, onednn=onednn, int8=int8))

    function = tf.function(lambda tokens: stepwise(frozen, tokens), autograph=False)
    traced = function.get_concrete_function(tf.constant(TOKENS))
    assert ("_QuantizedMatMul" in {op.type for op in traced.graph.get_operations()}) == int8
    found = traced(tf.constant(TOKENS))
    np.testing.assert_allclose(found[TOKENS != PAD], forced(model), atol=gap)


def test_training_multiplies_few_numbers_of_rows(model, monkeypatch):
    """oneDNN keeps a kernel for each, so a long run's memory would grow with every new one."""
    dense, counts = base.Layer.dense, []

    def counted(layer, rows, *arguments, **options):
        counts.append(rows.shape[0])
        return dense(layer, rows, *arguments, **options)

    def products(tokens):
        counts.clear()
        model(graph_inputs(model, tokens=tokens), training=True)
        return list(counts)

    monkeypatch.setattr(base.Layer, "dense", counted)
    shorter = TOKENS.copy()
    shorter[0, (TOKENS[0] != PAD).sum() - 1] = PAD
    assert set(products(shorter)) == set(products(TOKENS)) != set()
