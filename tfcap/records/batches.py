"""From a batch of records to the tensors that a model reads."""

import numpy as np
import tensorflow as tf

from tfcap.captioning import labels
from tfcap.captioning.model import Captioning
from tfcap.models.base import Tensors
from tfcap.photos import images
from tfcap.records import codec
from tfcap.records.manifest import Manifest
from tfcap.vision import pixels


def parse(records: tf.Tensor, manifest: Manifest, captioning: Captioning) -> Tensors:
    """Returns `annotations`, `preview` and the labels, with the features or else `pixels`."""
    batch = codec.parse(records, manifest, grid=bool(captioning.config.model.grid))

    def read_labels(annotations: np.ndarray) -> list[np.ndarray]:
        return list(labels.as_arrays(list(map(codec.example_of, annotations))).values())

    texts = tf.numpy_function(read_labels, [batch["annotations"]], [tf.string] * 2, stateful=False)
    for name, text in zip(("object_labels", "entity_labels"), texts, strict=True):
        batch[name] = tf.ensure_shape(text, (None, None))
    if manifest.store == "text" and captioning.memory is not None:
        batch["recalled"] = captioning.memory.of_text(batch["pooled"])
    if "image" in batch:
        assert captioning.backbone
        size = captioning.backbone.size

        def load(data: tf.Tensor) -> tf.Tensor:
            image = tf.numpy_function(decode, [data], tf.uint8, stateful=False)
            return pixels.resize(tf.ensure_shape(image, (None, None, 3)), size)

        def decode(data: bytes) -> np.ndarray:
            return images.decode(data, pixels.DECODE_MARGIN * size)

        signature = tf.TensorSpec((size, size, 3), tf.uint8)
        batch["pixels"] = tf.map_fn(load, batch.pop("image"), fn_output_signature=signature)
    return batch
