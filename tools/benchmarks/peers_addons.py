"""tensorflow-addons' beam search, on the weights of a Show and Tell run."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa

from tools.benchmarks.worker import Work, batched, warmed

_START, _END, _UNKNOWN = 1, 2, 3


def beam_search(run: str, features: str, beams: int, max_length: int, batch: int) -> Work:
    """tfcap writes no unknown word and ends each caption by `max_length`. So does this search.

    Each batch gives its top beams, and the scores, ids and parents of every step.
    """
    stored = np.load(Path(run, "weights.npz"))
    weights = {"/".join(name.split("/")[-2:]): stored[name] for name in stored}
    width, size = weights["words/embeddings"].shape[::-1]
    lstm = tf.keras.layers.LSTMCell(width)
    lstm.build((None, width))
    lstm.set_weights([weights[f"lstm/{name}"] for name in ("kernel", "recurrent_kernel", "bias")])
    project = tf.keras.layers.Dense(size)
    project.build((None, width))
    project.set_weights([weights["words/predictions"].T, weights["words/bias"]])
    ids = np.arange(size)
    banned = np.tile((ids <= _UNKNOWN) & (ids != _END), (max_length + 1, 1))
    banned[0, _END], banned[-1] = True, ids != _END
    # Bans come after the softmax, as in tfcap, and the decoder has no hook there.
    penalties = tf.constant(np.where(banned, -1e9, 0), tf.float32)

    class Decoder(tfa.seq2seq.BeamSearchDecoder):
        def step(self, time: tf.Tensor, *arguments: Any, **options: Any) -> Any:
            plain = tf.nn.log_softmax
            tf.nn.log_softmax = lambda logits: plain(logits) + penalties[time]
            try:
                return super().step(time, *arguments, **options)
            finally:
                tf.nn.log_softmax = plain

    decoder = Decoder(lstm, beams, output_layer=project, maximum_iterations=max_length + 1)

    @tf.function(input_signature=[tf.TensorSpec((None, len(weights["image/kernel"])))])
    def search(pooled: tf.Tensor) -> Any:
        standard = (pooled - weights["standardize/mean"]) / weights["standardize/deviation"]
        image = tf.matmul(standard, weights["image/kernel"])
        _, state = lstm(image, [tf.zeros_like(image)] * 2)
        outputs, *_ = decoder(
            tf.constant(weights["words/embeddings"]),
            start_tokens=tf.fill(tf.shape(pooled)[:1], _START),
            end_token=_END,
            initial_state=tfa.seq2seq.tile_batch(state, beams),
        )
        return outputs.predicted_ids[:, :, 0], outputs.beam_search_decoder_output

    batches = list(map(tf.constant, batched(np.load(features), batch)))

    def work() -> tuple[int, list[Any]]:
        outputs = [tf.nest.map_structure(lambda x: x.numpy(), search(one)) for one in batches]
        return sum(map(len, batches)), outputs

    return warmed(work, 1)
