"""The contract that every architecture keeps."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfcap.compute.arithmetic import EXACT, Arithmetic, floats, has_onednn
from tfcap.config import ModelConfig
from tfcap.layers import base
from tfcap.layers.lstm import PackedLSTM
from tfcap.layers.packing import Evenly, Packing, take_rows
from tfcap.layers.parts import Dropout
from tfcap.models import architectures
from tfcap.models.base import Sizes
from tfcap.text.vocabulary import END, PAD, START

TOKENS = np.array([[4, 5, 6, END], [7, END, PAD, PAD], [5, 5, END, PAD]], np.int32)
OWNERS = np.array([1, 0, 1], np.int32)
FEATURES = {
    "pooled": tf.random.stateless_normal((2, 6), (0, 0)),
    "grid": tf.random.stateless_normal((2, 4, 6), (0, 1)),
}
# Each token with its label's rank and type. One image has no entity, and one no object.
NO_LABEL = [START, 0, 0]
LABELS = {
    "objects": np.array([[NO_LABEL, [4, 1, 0], [8, 2, 0]], [NO_LABEL, [0] * 3, [0] * 3]], "i4"),
    "entities": np.array([[NO_LABEL, [0] * 3, [0] * 3], [NO_LABEL, [5, 1, 2], [6, 1, 2]]], "i4"),
}
LABELS["labels"] = LABELS["entities"]
COVERAGE = np.array([[0.2, 0.0], [0.1, 0.7]], np.float32)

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


def build(settings, arithmetic=EXACT):
    keras.utils.set_random_seed(0)
    config = ModelConfig(**settings, width=8, standardize=True, init_scale=0.8)
    model = architectures.build(config, Sizes(9, 6, 2), arithmetic)
    for name, layer in model.standardizers.items():
        layer.adapt(3 * FEATURES[name].numpy() + 1)
    return model


@pytest.fixture(scope="module", params=CONFIGS, ids=lambda one: "-".join(map(str, one.values())))
def settings(request):
    return request.param


@pytest.fixture(scope="module")
def model(settings):
    return build(settings)


def features(model, images=(0, 1), given=FEATURES | LABELS | {"coverage": COVERAGE}):
    return {name: tf.gather(given[name], images) for name in given if name in model.input}


def graph(model, tokens=TOKENS, owners=OWNERS, **changes):
    inputs = features(model) | features(model, owners, {"coverage": COVERAGE})
    changes = {name: tf.constant(value) for name, value in changes.items() if name in inputs}
    return model(inputs | changes | {"tokens": tf.constant(tokens), "owners": tf.constant(owners)})


def forced(model, tokens=TOKENS, owners=OWNERS, **changes):
    return graph(model, tokens, owners, **changes)["logits"].numpy()


def start(model, images=(0, 1)):
    inputs = features(model, images)
    return model.start(inputs, lambda predicted: inputs["coverage"])[1:3]


def test_the_contract_covers_every_architecture():
    assert {one.get("architecture", "show_and_tell") for one in CONFIGS} == set(
        architectures.ARCHITECTURES
    )


def test_stepwise_logits_equal_teacher_forced_ones(model):
    context, state = start(model, OWNERS)
    steps = []
    for position, ids in enumerate([np.full(3, START), *TOKENS.T[:-1]]):
        logits, state = model.step(tf.constant(ids), tf.constant(position), context, state)
        steps.append(logits)
    np.testing.assert_allclose(np.stack(steps, 1)[TOKENS != PAD], forced(model), atol=1e-5)


def test_padding_and_other_captions_change_nothing(model):
    padded = np.pad(TOKENS, [(0, 0), (0, 3)])
    np.testing.assert_allclose(forced(model, padded), forced(model), atol=1e-5)
    np.testing.assert_allclose(
        forced(model, TOKENS[1:2, :2], OWNERS[1:2]), forced(model)[4:6], atol=1e-5
    )


def test_each_caption_reads_its_own_image(model):
    changed = np.abs(forced(model, owners=np.array([1, 1, 1])) - forced(model)).max(axis=1) > 1e-4
    assert changed.tolist() == [False] * 4 + [True] * 2 + [False] * 3


def test_an_images_beams_share_its_context(model):
    ids, position = tf.constant([4, 5, 6, 7]), tf.constant(0)
    context, state = start(model)
    state = take_rows(state, [0, 0, 1, 1])
    apart = start(model, (0, 0, 1, 1))
    expected, _ = model.step(ids, position, *apart)
    np.testing.assert_allclose(model.step(ids, position, context, state)[0], expected, atol=1e-5)


def test_a_beam_reads_its_own_ancestors_however_the_beams_are_reordered(model):
    (context, state), chance = start(model), np.random.default_rng(0)
    state, written = take_rows(state, [0, 0, 0, 1, 1, 1]), np.full((6, 1), START)
    for position in range(4):
        ids = tf.constant(written[:, -1], tf.int32)
        logits, state = model.step(ids, tf.constant(position), context, state)
        alone = start(model, (0, 0, 0, 1, 1, 1))
        own = alone[1]
        for place, column in enumerate(written.T):
            expected, own = model.step(
                tf.constant(column, tf.int32), tf.constant(place), alone[0], own
            )
        np.testing.assert_allclose(logits, expected, atol=1e-5)
        parents = chance.integers(3, size=6) + np.repeat([0, 3], 3)
        written = np.column_stack([written[parents], chance.integers(4, 8, 6)])
        state = take_rows(state, parents)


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


def test_the_embedding_needs_no_captions(model):
    np.testing.assert_allclose(
        model.start(features(model)).embedding, graph(model)["embedding"], atol=1e-6
    )


def test_the_padding_of_labels_changes_nothing(model):
    padded = {name: np.pad(one, [(0, 0), (0, 5), (0, 0)]) for name, one in LABELS.items()}
    np.testing.assert_allclose(forced(model, **padded), forced(model), atol=1e-5)


@pytest.mark.parametrize("settings", [FULL, {"architecture": "top_down", "grid": 2}])
def test_regions_of_zeros_are_padding(settings):
    model, grid = build(settings), FEATURES["grid"].numpy()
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


def test_it_is_traced_for_any_batch_and_in_bfloat16(model, settings):
    mixed = build(settings, Arithmetic("mixed_bfloat16"))
    inputs = features(model) | features(model, OWNERS, {"coverage": COVERAGE})
    inputs |= {"tokens": tf.constant(TOKENS), "owners": tf.constant(OWNERS)}
    specs = {name: tf.TensorSpec(one.shape, one.dtype) for name, one in model.input.items()}

    @tf.function(input_signature=[specs], autograph=False)
    def both(inputs):
        context, state = start(mixed, OWNERS)
        return mixed(inputs)["logits"], mixed.step(tf.fill([3], START), 0, context, state)[0]

    whole, first = both(inputs)
    np.testing.assert_allclose(whole, forced(model), atol=0.25)
    np.testing.assert_allclose(first, forced(model)[[0, 4, 6]], atol=0.25)


@pytest.mark.parametrize(
    ("policy", "int8", "gap"),
    [("float32", False, 1e-4), ("mixed_bfloat16", False, 0.25), ("float32", True, 0.25)],
)
def test_the_graph_for_frozen_weights_gives_the_teacher_forced_logits(
    model, settings, policy, int8, gap, monkeypatch
):
    if int8 and not has_onednn():
        pytest.skip("The processor has no VNNI.")
    monkeypatch.setattr(base, "_FEWEST_FOR_INT8", 0)
    onednn = has_onednn() and policy.endswith(("float32", floats("auto")))
    frozen = build(settings, Arithmetic(policy, frozen=True, onednn=onednn, int8=int8))

    @tf.function(autograph=False)
    def stepwise(tokens):
        (context, state), steps = start(frozen, OWNERS), []
        for position, ids in enumerate([tf.fill([3], START), *tf.unstack(tokens, axis=1)[:-1]]):
            logits, state = frozen.step(ids, tf.constant(position), context, state)
            steps.append(logits)
        return tf.stack(steps, 1)

    traced = stepwise.get_concrete_function(tf.constant(TOKENS))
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
        given = {"tokens": tf.constant(tokens), "owners": tf.constant(OWNERS)}
        inputs = features(model) | features(model, OWNERS, {"coverage": COVERAGE}) | given
        model(inputs, training=True)
        return list(counts)

    monkeypatch.setattr(base.Layer, "dense", counted)
    shorter = TOKENS.copy()
    shorter[0, (TOKENS[0] != PAD).sum() - 1] = PAD
    assert set(products(shorter)) == set(products(TOKENS)) != set()
