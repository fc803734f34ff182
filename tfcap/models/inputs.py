"""From a batch of records to the tensors that a model reads."""

import numpy as np
import tensorflow as tf

from tfcap.models.base import Tensors
from tfcap.models.captioning import Captioning
from tfcap.readers import images
from tfcap.records import codec
from tfcap.records.manifest import Manifest
from tfcap.vision import pixels


def parse(records: tf.Tensor, manifest: Manifest, captioning: Captioning) -> Tensors:
    """Returns `annotations` and `preview`, with the features, or `pixels` for stored images."""
    batch = codec.parse(records, manifest, grid=bool(captioning.config.model.grid))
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
