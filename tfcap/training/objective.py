"""The named, weighted losses that training minimises (Harzig et al. 2019, Eq. 3)."""

import tensorflow as tf

from tfcap.captioning.inputs import for_network
from tfcap.captioning.model import Model
from tfcap.models.base import Tensors
from tfcap.training import losses


def weighted_sum(named: dict[str, losses.Loss]) -> tf.Tensor:
    return tf.add_n([loss.weight * loss.mean for loss in named.values() if loss.weight] or [0.0])


def objective(
    model: Model, batch: Tensors, training: bool, own: Tensors | None = None
) -> dict[str, losses.Loss]:
    """Returns the losses that the model allows. A name with a slash is only watched.

    `own` is the model's own captions, for self-critical training.
    """
    config, heads, tokens = model.config.loss, model.heads, batch["tokens"]
    inputs = for_network(model, batch)

    def forced(captions: Tensors, training: bool) -> Tensors:
        given = {name: captions[name] for name in ("tokens", "owners")}
        if "coverage" in captions:
            given["coverage"] = losses.defined(captions["coverage"])
        return model.network(inputs | given, training=training)

    outputs = forced(batch, training)
    logits, embedding = outputs["logits"], tf.cast(outputs["embedding"], tf.float32)
    named = {}

    def add(name: str, weight: float, loss: losses.Loss) -> None:
        named[name] = loss._replace(weight=weight)

    add(
        "caption",
        config.caption,
        losses.caption_loss(logits, tokens, config.label_smoothing, batch.get("weights")),
    )
    if own:
        # Without dropout, as in the search that wrote them.
        loss = losses.self_critical_loss(
            forced(own, False)["logits"], own["tokens"], own["advantages"]
        )
        add("self_critical", config.self_critical, loss)
        named["self_critical/reward"] = losses.watched(own["rewards"])
    if "coverage" in outputs:
        predicted = tf.gather(outputs["coverage"], batch["owners"])
        for index, name in enumerate(("object_coverage", "entity_coverage")):
            add(name, 1.0, losses.coverage_loss(predicted[:, index], batch["coverage"][:, index]))
    for layer, gates in enumerate(tf.unstack(outputs.get("gates", tf.zeros((0, 0))))):
        for source, gate in zip(model.config.model.sources, tf.unstack(gates), strict=False):
            named[f"gates/{source}_layer_{layer}"] = losses.watched(gate)
    if classwords := model.vocabulary.classwords:
        if config.classwords:
            classes = tf.gather(batch["brand"], batch["owners"])
            loss = losses.classword_loss(logits, tokens, classwords, classes)
            add("classwords", config.classwords, loss)
        # At weight 0 the head still learns, for the confidences, but passes no gradient on.
        read = embedding if config.brand_head else tf.stop_gradient(embedding)
        loss = losses.class_loss(heads.brand_logits(read), batch["brand"])
        add("brand_head", config.brand_head or 1.0, loss)
    for name, output in heads.rating_outputs(embedding).items():
        shares = batch[f"shares/{name}"]
        if heads.mode == "soft_targets":
            loss = losses.soft_target_loss(output, shares)
        elif heads.mode == "majority":
            loss = losses.class_loss(output, batch[f"majority/{name}"])
        else:
            loss = losses.regression_loss(output, shares, model.info.scales[name].levels)
        add(f"rating_{name}", config.ratings, loss)
    return named
