"""SigLIP's text tower, which puts text into the space of the image tower's `pooled` vector.

It was trained on text padded to 64 tokens with no mask, and is read at the last position. Its
first block copies the text into some of the padding, where the later blocks work on it, so the
padding cannot be left out or merged. But most other positions, the words' own included, then
hardly depend on the text. The shortcut gives those fixed keys and values, and runs only the rest.

Shapes: B texts, L positions of which T are run and S are fixed, N blocks, D width.
"""

import collections
import dataclasses
import itertools
import string
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import sentencepiece
import tensorflow as tf
from keras import layers

from tfcap import progress
from tfcap.compute import arithmetic, threads
from tfcap.errors import TfcapError
from tfcap.layers.base import Layer, set_arithmetic
from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.model_files import TOKENIZER
from tfcap.vision.network import Tensor
from tfcap.vision.siglip_encoder import Pretrained, Wiring, attend

_BATCH_ROWS = 1024
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
# The share of all influence on the embedding that the positions which are run must have.
_KEPT_INFLUENCE = 0.99
# The shortcut is fitted to these and never to the caller's texts, so no text changes another's.
_SAMPLES = (
    "a man in a red jacket riding a bicycle down a city street",
    "two dogs are playing with a ball on the grass",
    "plate of pasta and vegetables next to a glass of wine",
    "the old stone church seen from the river at sunset",
    "a woman holding an umbrella while she waits for the bus",
    "several people sitting around a wooden table with laptops",
    "a black and white cat asleep on top of a sofa",
    "an airplane flying over snowy mountains in a clear sky",
    "singer performs on stage during a music festival",
    "a small kitchen with white cabinets and a window",
    "young boy swinging a bat at a baseball game",
    "a herd of elephants walking across a dry field",
    "there is a vase of yellow flowers beside the bed",
    "a train pulling into a crowded station at night",
    "portrait of the president speaking to reporters in 1998",
    "a surfer rides a large wave near the beach",
)


@dataclasses.dataclass(frozen=True)
class _Plan:
    """Which positions [T] are run, and the others' keys and values [N-1, 2, S, D]."""

    live: np.ndarray
    fixed: Tensor


class TextTower:
    """Embeds texts.

    Attributes:
        width: The length D of an embedding.
        scale, bias: The logit that an image fits a text is `scale * cosine + bias`.
    """

    def __init__(self, weights: str | None = None, precision: str = "float32") -> None:
        """Loads `weights`, a folder or Hugging Face name, by default the usual SigLIP."""
        checkpoint = Checkpoint(weights or DEFAULT_WEIGHTS["siglip"])
        tower = Wiring(checkpoint, "text", arithmetic.floats(precision))
        self._model = _build(tower)
        self._tokenizer = _tokenizer(checkpoint)
        self.width: int = self._model.outputs[0].shape[1]
        self.scale, self.bias = logit_terms(checkpoint)

        specs = [tf.TensorSpec(one.shape, one.dtype) for one in self._model.inputs]
        self._length: int = specs[0].shape[1]
        set_arithmetic(self._model, arithmetic.for_texts(precision))
        run = tf.function(lambda *inputs: self._model(list(inputs))[0], specs, autograph=False)
        self._run = run.get_concrete_function()
        set_arithmetic(self._model, arithmetic.EXACT)  # Frozen weights would give no gradients.
        self._probe = tf.function(self._influence, specs, autograph=False)
        nothing = tf.zeros([0 if size is None else size for size in specs[2].shape], tower.policy)
        self._exact = _Plan(np.arange(self._length, dtype=np.int32), nothing)
        self._shortcuts: dict[int, _Plan] = {}

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Returns ids as in training: lower case, no punctuation, and room left for the end."""
        plain = (" ".join(text.lower().translate(_NO_PUNCTUATION).split()) for text in texts)
        return [self._tokenizer.encode(text)[: self._length - 1] for text in plain]

    def embed(self, texts: Sequence[str], exact: bool = True) -> np.ndarray:
        """Returns float32 [len(texts), D] of unit length.

        Without `exact` it takes the shortcut, which pays from a few thousand texts on: fitting it
        costs as much as 50 texts, once for each length.
        """
        embeddings = np.empty((len(texts), self.width), np.float32)
        for indices, batch in self.in_batches(texts, exact):
            embeddings[indices] = batch
        return embeddings

    def in_batches(
        self, texts: Sequence[str], exact: bool = True
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Like `embed`, yielding each batch's indices and embeddings as soon as they are known."""
        ids = self.tokenize(texts)
        groups = collections.defaultdict(list)
        for index, one in enumerate(ids):
            # In a long text nearly every position matters.
            groups[None if exact or len(one) > self._length // 2 else len(one)].append(index)
        with progress.bar(None, "Embedding", "text", len(ids)) as bar:
            for length, indices in groups.items():
                plan = self._exact if length is None else self._shortcut(length)
                size = threads.COUNT * _BATCH_ROWS // len(plan.live)
                for start in range(0, len(indices), size):
                    batch = indices[start : start + size]
                    padded = self._pad([ids[index] for index in batch])
                    yield batch, self._embed(padded, plan)
                    bar.update(len(batch))

    def _embed(self, ids: np.ndarray, plan: _Plan) -> np.ndarray:
        def run(part: slice) -> tf.Tensor:
            return self._run(*map(tf.convert_to_tensor, (ids[part], plan.live, plan.fixed)))

        return np.concatenate(threads.in_parts(run, len(ids)))

    def _pad(self, ids: Sequence[list[int]]) -> np.ndarray:
        end = [self._tokenizer.eos_id()]
        return np.array([one + end * (self._length - len(one)) for one in ids], np.int32)

    def _shortcut(self, length: int) -> _Plan:
        """Fits the plan for texts of `length` tokens, since each word has its own place to go."""
        if length not in self._shortcuts:
            samples = self.tokenize(_SAMPLES)
            streams = (itertools.chain(*samples[i:], *samples[:i]) for i in range(len(samples)))
            ids = self._pad([list(itertools.islice(stream, length)) for stream in streams])
            means, influence = self._probe(ids, self._exact.live, self._exact.fixed)
            weakest = np.argsort(influence.numpy()[:-1], kind="stable")
            lost = np.cumsum(influence.numpy()[weakest])
            fixed = weakest[lost <= (1 - _KEPT_INFLUENCE) * lost[-1]]
            live = np.setdiff1d(self._exact.live, fixed)
            self._shortcuts[length] = _Plan(live, tf.gather(means, fixed, axis=2))
        return self._shortcuts[length]

    def _influence(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the mean keys and values [N-1, 2, L, D], and what fixing each position costs [L].

        The cost is the squared first-order change of the embeddings along random directions.
        """
        embeddings, *memory = self._model(list(inputs))
        directions = tf.random.stateless_normal(tf.shape(embeddings), (0, 0))
        shape = (len(memory) // 2, 2, -1, self._length, memory[0].shape[1])
        states, gradients = (
            tf.cast(tf.reshape(tf.stack(parts), shape), tf.float32)
            for parts in (memory, tf.gradients(embeddings, memory, directions))
        )
        means = tf.reduce_mean(states, 2)
        changes = tf.reduce_sum(gradients * (states - means[:, :, None]), -1)
        return tf.cast(means, memory[0].dtype), tf.reduce_sum(tf.square(changes), (0, 1, 2))


def logit_terms(checkpoint: Checkpoint) -> tuple[float, float]:
    """Returns the scale and the bias that turn a cosine into a logit."""
    return float(np.exp(checkpoint["logit_scale"].item())), checkpoint["logit_bias"].item()


def _tokenizer(checkpoint: Checkpoint) -> sentencepiece.SentencePieceProcessor:
    path = checkpoint.file(TOKENIZER)
    tokenizer = sentencepiece.SentencePieceProcessor()
    try:
        tokenizer.load_from_serialized_proto(path.read_bytes())
    except RuntimeError:
        raise TfcapError(f"The tokenizer {path} is damaged. Download it again.") from None
    return tokenizer


def _build(tower: Wiring) -> keras.Model:
    """From ids [B, L] and a plan to [B, D], then each later block's keys and values [B*T, D]."""
    tokens, positions = (tower[f"embeddings.{n}_embedding.weight"] for n in ("token", "position"))
    (length, width), (first, *later), policy = positions.shape, tower.blocks, tower.policy
    ids, live = keras.Input((length,), dtype="int32"), keras.Input((), dtype="int32")
    fixed = keras.Input(batch_shape=(len(later), 2, None, width), dtype=policy)
    memory: list[Tensor] = []

    def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return _Attention(tower.heads, dtype=policy)(queries, keys, values, ids)

    def with_fixed(queries: Tensor, *own: Tensor) -> Tensor:
        given = fixed[len(memory) // 2]
        memory.extend(own)
        joined = (_Join(dtype=policy)(rows, given[i], ids) for i, rows in enumerate(own))
        return attention(queries, *joined)

    def last(rows: Tensor) -> Tensor:
        return _Pick(dtype=policy)(rows, None, ids)

    x = _Tokens(tokens, positions, dtype=policy)(ids)
    x = tower.block(x, first, attention, lambda rows: _Pick(dtype=policy)(rows, live, ids))
    for block in later[:-1]:
        x = tower.block(x, block, with_fixed)
    x = tower.block(x, later[-1], with_fixed, last)
    x = tower.linear(tower.norm(x, "final_layer_norm"), "head")
    unit = layers.UnitNormalization(dtype="float32")(x)
    return keras.Model([ids, live, fixed], [unit, *memory], name="siglip_text")


class _Tokens(Pretrained):
    """Ids [B, L] to [B*L, D], with positions added."""

    def __init__(self, tokens: np.ndarray, positions: np.ndarray, **options: Any) -> None:
        super().__init__(**options)
        self.tokens = self._weight("tokens", tokens)
        self.positions = self._weight("positions", positions)

    def call(self, ids: Tensor) -> Tensor:
        placed = tf.gather(self.tokens, ids) + self.positions
        return tf.reshape(placed, (-1, self.tokens.shape[1]))


class _OnRows(Layer):
    """From rows to rows of the same width. The last argument is the ids, which tell B."""

    def compute_output_spec(self, rows: Tensor, *others: Tensor) -> Tensor:
        return keras.KerasTensor((None, rows.shape[1]), self.compute_dtype)


class _Pick(_OnRows):
    """Keeps each text's rows at `positions`, or else its last."""

    def call(self, rows: Tensor, positions: Tensor, ids: Tensor) -> Tensor:
        texts = _by_text(rows, ids)
        picked = texts[:, -1] if positions is None else tf.gather(texts, positions, axis=1)
        return tf.reshape(picked, (-1, rows.shape[1]))


class _Join(_OnRows):
    """[B*T, D] and [S, D] to [B*L, D]. Attention does not mind the order."""

    def call(self, rows: Tensor, fixed: Tensor, ids: Tensor) -> Tensor:
        copies = tf.tile(fixed[None], (tf.shape(ids)[0], 1, 1))
        return tf.reshape(tf.concat([_by_text(rows, ids), copies], 1), (-1, rows.shape[1]))


class _Attention(_OnRows):
    def __init__(self, heads: int, **options: Any) -> None:
        super().__init__(**options)
        self.heads = heads

    def call(self, queries: Tensor, keys: Tensor, values: Tensor, ids: Tensor) -> Tensor:
        return attend(self, queries, keys, values, self.heads, ids.shape[1])


def _by_text(rows: Tensor, ids: Tensor) -> Tensor:
    return tf.reshape(rows, (tf.shape(ids)[0], -1, rows.shape[1]))
