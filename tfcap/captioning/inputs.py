"""From a batch's pixels, features and labels to what a model's network reads."""

import tensorflow as tf

from tfcap.captioning import labels
from tfcap.captioning.entities import Entities
from tfcap.captioning.model import Model
from tfcap.config import MAX_LABELS
from tfcap.errors import TfcapError
from tfcap.models.base import Tensors

MAX_BOOST = 10


def with_features(model: Model, batch: Tensors) -> Tensors:
    """Returns the batch with features in place of any `pixels`."""
    if "pixels" not in batch:
        return batch
    others = {name: value for name, value in batch.items() if name != "pixels"}
    return others | encoded(model, batch["pixels"])


def encoded(model: Model, pixels: tf.Tensor, with_patches: bool = False) -> Tensors:
    """Returns the model's features and, if asked, the backbone's own grid as `patches`."""
    backbone, grid = model.backbone, model.config.model.grid
    assert backbone
    if not with_patches:
        return backbone.encoder(grid)(pixels)
    features = backbone.encoder(backbone.grid)(pixels)
    coarser = {"grid": backbone.averaged(features["grid"], grid)} if grid else {}
    return {"pooled": features["pooled"], "patches": features["grid"]} | coarser


def with_objects(model: Model, batch: Tensors, guessed: tf.Tensor | None = None) -> Tensors:
    """Gives each image that has no objects the labeller's, or else those `guessed` [B, C]."""
    objects = batch["object_labels"][:, :MAX_LABELS]
    guessed = model.labeller(batch["pooled"]) if model.labeller else guessed
    if guessed is not None:
        has_own = tf.reduce_any(objects != "", 1, keepdims=True)
        objects = tf.concat([objects, tf.where(has_own, "", guessed)], 1)
    return batch | {"object_labels": objects}


def for_network(model: Model, batch: Tensors, entities: Entities | None = None) -> Tensors:
    """Returns each image's features, what the memory recalls of it, and its labels' tokens."""
    batch = with_features(model, batch)
    features = batch | no_features(model, batch) if "text" in batch else batch
    inputs = {name: features[name] for name in model.network.standardizers}
    if model.memory is not None:
        inputs["recalled"] = batch["recalled"] if "recalled" in batch else recalled(model, batch)
    return inputs | labels.sources(model, batch, entities)


def no_features(model: Model, batch: Tensors) -> Tensors:
    """The features of a batch of texts: zeros, which a network takes for padding."""
    rows = tf.shape(batch["text"])[0]
    return {name: tf.zeros((rows, *shape)) for name, shape in model.feature_shapes.items()}


def recalled(model: Model, batch: Tensors) -> tf.Tensor:
    assert model.memory is not None
    if "text" in batch:
        return model.memory.of_text(batch["text"])
    return model.memory.recall(batch["pooled"]).vector


def boosts(controlled: bool, objects: float, entities: float) -> Tensors:
    """Returns a batch's `boosts`, or refuses those that a model without coverage would ignore."""
    for name, boost in {"object_boost": objects, "entity_boost": entities}.items():
        if not 0 <= boost <= MAX_BOOST:
            raise TfcapError(f"{name} must be from 0 to {MAX_BOOST}, not {boost}.")
        if boost != 1 and not controlled:
            raise TfcapError(
                f"This model has no coverage control, so {name} would change nothing. Leave "
                "it out, or train a model with --config=multi_encoder."
            )
    return {"boosts": tf.constant([objects, entities], tf.float32)}
