"""What a SavedModel can be asked. docs/serving.md has each signature's inputs and outputs.

Shapes: B images, C labels.
"""

from collections.abc import Callable

import tensorflow as tf

from tfcap.captioning import generation, given, inputs, vlm
from tfcap.captioning.model import Model
from tfcap.export import graph_decoding
from tfcap.models.base import Tensors
from tfcap.vision.brand_spotter import BrandSpotter

_IMAGE = [tf.TensorSpec([None], tf.string, "image")]
_LABELS = [
    tf.TensorSpec([None, None], tf.string, name) for name in ("entities", "offers", "objects")
]
_BOOSTS = [tf.TensorSpec([], tf.float32, name) for name in ("object_boost", "entity_boost")]


class Signatures:
    def __init__(
        self,
        model: Model,
        beam_size: int | None,
        spotter: BrandSpotter | None,
        careful: vlm.Vlm | None = None,
    ) -> None:
        """Every signature looks for the `spotter`'s brands, and names those that it finds."""
        self._model, self._spotter, self._vlm = model, spotter, careful
        search = vlm.SEARCH if careful else model.config.search
        self._search = generation.with_beams(search, beam_size)
        # Each is traced once, for all the signatures that use it.
        self._encode = tf.function(self._features, _IMAGE, autograph=False)
        self._plain = tf.function(lambda image: self._generate(image), _IMAGE, autograph=False)

    def by_name(self) -> dict[str, tuple[Callable[..., Tensors], list[tf.TensorSpec]]]:
        return {
            "serving_default": (self.best, _IMAGE),
            "beams": (self.beams, _IMAGE),
            "describe": (self.describe, _IMAGE),
            "with_labels": (self.with_labels, [*_IMAGE, *_LABELS, *_BOOSTS]),
        }

    def best(self, image: tf.Tensor) -> Tensors:
        return _best(self._plain(image))

    def beams(self, image: tf.Tensor) -> Tensors:
        outputs = self._generate(image, keep=self._search.beam_size)
        return {"captions": outputs["captions"], "scores": outputs["scores"]}

    def describe(self, image: tf.Tensor) -> Tensors:
        outputs = self._plain(image)
        described = _best(outputs)
        if "brands" in outputs:
            confidence = tf.reduce_max(outputs["confidences"], 1)
            likeliest = tf.gather(
                outputs["brands"], tf.argmax(outputs["confidences"], 1), batch_dims=1
            )
            described["brand"] = tf.where(confidence > 0, likeliest, "")
            described["brand_confidence"] = confidence
        return described | {key: value for key, value in outputs.items() if "/" in key}

    def with_labels(
        self,
        image: tf.Tensor,
        entities: tf.Tensor,
        offers: tf.Tensor,
        objects: tf.Tensor,
        object_boost: tf.Tensor,
        entity_boost: tf.Tensor,
    ) -> Tensors:
        """`entities` must appear, and `offers` may. All labels are [B, C], padded with ""."""
        labels = {"required": entities, "offers": offers, "objects": objects}
        outputs = self._generate(image, labels, tf.stack([object_boost, entity_boost]))
        failed = outputs["scores"][:, 0] == float("-inf")
        error = tf.where(failed, "the names cannot fit in a caption", "")
        return (
            _best(outputs) | {key: outputs[key] for key in ("names", "sources")} | {"error": error}
        )

    def _features(self, image: tf.Tensor) -> Tensors:
        assert self._model.backbone
        sizes = [self._vlm.backbone.size] if self._vlm else []
        pixels, *larger = graph_decoding.load_each(image, self._model.backbone.size, *sizes)
        features = inputs.with_features(self._model, {"pixels": pixels})
        return features | self._vlm.features(*larger) if self._vlm else features

    def _generate(
        self,
        image: tf.Tensor,
        labels: Tensors | None = None,
        boosts: tf.Tensor | float = 1.0,
        keep: int = 1,
    ) -> Tensors:
        """Adds any `brands` [B, C], which `confidences` are for."""
        model, labels = self._model, labels or {}
        nothing = tf.zeros_like(image)[:, None]  # It spares the graph a list of width 0.
        batch = self._encode(image)
        parts = {"entity": labels.get("required", nothing)}
        if self._spotter:
            spotted, confidences = self._spotter(batch["pooled"])
            most = tf.reduce_max(tf.math.count_nonzero(spotted, 1, dtype=tf.int32))
            parts["brands"] = tf.where(spotted == "", "", "BRAND:" + spotted)[:, :most]
        parts["labels"] = tf.concat([labels.get("offers", nothing), nothing], 1)
        names = tf.concat(list(parts.values()), 1)
        sources = tf.concat([tf.fill(tf.shape(part), source) for source, part in parts.items()], 1)
        if self._spotter:
            names = given.without_aliases(names, self._spotter.brands)
        objects = tf.concat([labels.get("objects", nothing), nothing], 1)
        batch |= {"object_labels": objects, "entity_labels": names, "boosts": boosts}
        if labels or self._spotter:
            batch |= {"sources": sources, "required": (sources != "labels") & (names != "")}

        if self._vlm:
            outputs = vlm.generate(self._vlm, batch, self._search, keep)
        else:
            outputs = generation.generate(model, batch, self._search, keep)
        if own := [brand.name for brand in model.vocabulary.brands]:
            outputs["brands"] = tf.tile([own], (tf.size(image), 1))
        if self._spotter:
            for key, values in {"brands": spotted, "confidences": confidences}.items():
                outputs[key] = tf.concat([outputs[key], values], 1) if own else values
        return outputs


def _best(outputs: Tensors) -> Tensors:
    verdict = {key: outputs[key] for key in ("confidence", "review") if key in outputs}
    return {"caption": outputs["captions"][:, 0], "score": outputs["scores"][:, 0]} | verdict
