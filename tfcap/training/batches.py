"""An epoch's batches, which depend only on the seed and the epoch's number.

A batch holds B images and all N of their captions, so each image is encoded once. Each replica
gets a share of its images, and only that share is parsed, decoded and tokenized for it. So the
batches are the same on any cluster.
"""

import random

import numpy as np
import tensorflow as tf

from tfcap.captioning import inputs
from tfcap.captioning.model import Model
from tfcap.config import Config
from tfcap.models.base import Tensors
from tfcap.records import dataset
from tfcap.records.batches import by_length, parse
from tfcap.training.cluster import Cluster
from tfcap.training.data import TrainingData
from tfcap.training.targets import with_targets
from tfcap.vision import pixels

_SHUFFLE_BYTES = 200 * 2**20
_MOST_OPEN_FILES = 200
_MEASURED_FILES = 1000


def images_per_batch(config: Config, data: TrainingData) -> int:
    """Returns how many images bring about `batch_size` captions."""
    return max(1, round(config.train.batch_size / max(1, data.captions / data.images)))


def epoch_batches(model: Model, data: TrainingData, epoch: int) -> tf.data.Dataset:
    """Returns the epoch's batches, each one whole."""
    return epoch_shares(model, data, epoch, Cluster()).map(lambda _, shares: shares[0])


def epoch_shares(
    model: Model, data: TrainingData, epoch: int, cluster: Cluster, skip: int = 0
) -> tf.data.Dataset:
    """Returns, for each batch after the first `skip`, its B and the shares of this worker.

    A share has the batch's `seed` and the place of its own `first` image, which between them decide
    its random draws. One that would be empty has an image for which `counts` is 0.
    """
    size = images_per_batch(model.config, data)
    parts = [data.only(sets) for sets in (data.photos, data.texts) if sets]
    parts = [one for one in parts if one.images]
    if len(parts) == 1:
        return _shares(model, parts[0], epoch, cluster, size, skip)

    def alike(share: Tensors) -> Tensors:
        if "text" not in share:
            return share | {"recalled": inputs.recalled(model, share)}
        blank = inputs.no_features(model, share)
        return {name: one for name, one in (share | blank).items() if name != "text"}

    # A batch is all photos or all texts.
    streams = [
        _shares(model, part, epoch, cluster, size).map(lambda n, own: (n, tuple(map(alike, own))))
        for part in parts
    ]
    seed = random.Random(f"{model.config.train.seed}/{epoch}/turns").getrandbits(31)
    chances = [part.images / data.images for part in parts]
    return tf.data.Dataset.sample_from_datasets(streams, chances, seed).skip(skip).prefetch(2)


def _shares(
    model: Model, data: TrainingData, epoch: int, cluster: Cluster, size: int, skip: int = 0
) -> tf.data.Dataset:
    config = model.config
    order = random.Random(f"{config.train.seed}/{epoch}")
    shards = data.shards
    order.shuffle(shards)
    seed = order.getrandbits(31)
    sample = data.shards[:_MEASURED_FILES]
    record_bytes = (
        sum(one.stat().st_size for one in sample) * len(shards) / len(sample) / data.images
    )

    def load(index: tf.Tensor, records: tf.Tensor) -> tuple[tf.Tensor, tuple[Tensors, ...]]:
        return tf.size(records), tuple(share(index, records, one) for one in cluster.own_replicas)

    def share(index: tf.Tensor, records: tf.Tensor, replica: int) -> Tensors:
        first, end = (tf.size(records) * one // cluster.replicas for one in (replica, replica + 1))
        own = slice(first, tf.maximum(end, first + 1))
        batch = parse(records[own], data.manifest, model.fields)
        own_seed = tf.stack([seed, index])
        batch |= {"seed": own_seed, "first": first, "counts": tf.cast(end > first, tf.float32)}
        if config.backbone.augment or config.backbone.flip:
            batch["pixels"] = _augment(batch["pixels"], own_seed, first, config)
        if "text" in batch and model.memory is not None:
            # A photo's recalled embedding is never exactly that of its caption.
            exact = inputs.recalled(model, batch)
            noise = tf.random.stateless_normal((tf.size(records), exact.shape[1]), own_seed)[own]
            batch["recalled"] = tf.math.l2_normalize(exact + config.memory.noise * noise, 1)
        return with_targets(batch, model)

    # A shortened epoch draws on all the files, and not just on the first few.
    at_once = _MOST_OPEN_FILES if data.epoch_images < data.images else 16
    files = tf.data.Dataset.from_tensor_slices([str(shard) for shard in shards])
    stored = files.interleave(tf.data.TFRecordDataset, cycle_length=at_once)
    stored = dataset.in_fold(stored, data.sets[0].fold, "train")
    shuffled = stored.shuffle(int(np.clip(_SHUFFLE_BYTES / record_bytes, 64, 8192)), seed)
    batches = by_length(shuffled.take(data.epoch_images), size)
    return batches.enumerate().skip(skip).map(load, num_parallel_calls=2).prefetch(2)


def _augment(images: tf.Tensor, seed: tf.Tensor, first: tf.Tensor, config: Config) -> tf.Tensor:
    def one(pair: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        image, seeds = pair
        if config.backbone.augment:
            image = pixels.augment(image, seeds[0])
        if config.backbone.flip:
            image = tf.image.stateless_random_flip_left_right(image, seeds[1])
        return image

    seeds = tf.reshape(tf.random.split(seed, 2 * (first + tf.shape(images)[0])), (-1, 2, 2))[first:]
    signature = tf.TensorSpec(images.shape[1:], tf.uint8)
    return tf.map_fn(one, (images, seeds), fn_output_signature=signature)
