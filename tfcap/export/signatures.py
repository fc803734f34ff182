"""What a SavedModel can be asked. docs/serving.md has each signature's inputs and outputs.

Shapes: B images, C labels.
"""

from collections.abc import Callable

import tensorflow as tf

from tfcap.captioning import generation, given, inputs, vlm
from tfcap.captioning.model import Model
from tfcap.config import SearchConfig
from tfcap.export import graph_decoding
from tfcap.models.base import Tensors
from tfcap.schema.results import doubt_about
from tfcap.vision.spotting import SURE, Spotting

_IMAGE = [tf.TensorSpec([None], tf.string, "image")]
_LABELS = [
    tf.TensorSpec([None, None], tf.string, name) for name in ("entities", "offers", "objects")
]
# A server's batching and its row format need a first dimension on every input.
_BOOSTS = [tf.TensorSpec([None], tf.float32, name) for name in ("object_boost", "entity_boost")]
# The score where there is no caption. JSON has no infinity.
NO_SCORE = -1e9


class Signatures:
    def __init__(
        self,
        model: Model,
        search: SearchConfig,
        spotting: Spotting | None = None,
        look_closer: bool = True,
        careful: vlm.Vlm | None = None,
    ) -> None:
        """Every signature looks for the brands of `spotting`, and names the prominent ones."""
        self._model, self._search, self._spotting, self._vlm = model, search, spotting, careful
        self._detail = spotting.detail_size if spotting and look_closer else 0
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
        return {key: outputs[key] for key in ("captions", "scores", "error")}

    def describe(self, image: tf.Tensor) -> Tensors:
        outputs = self._plain(image)
        own = {key: one for key, one in outputs.items() if key.startswith("brand") or "/" in key}
        return _best(outputs) | own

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
        outputs = self._generate(image, labels, tf.stack([object_boost, entity_boost], 1))
        return _best(outputs) | {key: outputs[key] for key in ("names", "sources")}

    def _features(self, image: tf.Tensor) -> tuple[Tensors, Tensors, tf.Tensor]:
        """Also returns what is spotted, and each file's error."""
        assert self._model.backbone
        wanted = {"pixels": self._model.backbone.size, "details": self._detail}
        wanted["careful"] = self._vlm.backbone.size if self._vlm else 0
        sizes = {name: size for name, size in wanted.items() if size}
        loaded, errors = graph_decoding.load_each(image, list(sizes.values()), self._detail)
        squares, spotted = dict(zip(sizes, loaded, strict=True)), {}
        features = inputs.encoded(self._model, squares["pixels"], bool(self._spotting))
        if self._spotting:
            spotted = self._spotting(features.pop("patches"), squares.get("details"))
        careful = self._vlm.features(squares["careful"]) if self._vlm else {}
        return features | careful, spotted, errors

    def _generate(
        self,
        image: tf.Tensor,
        labels: Tensors | None = None,
        boosts: tf.Tensor | float = 1.0,
        keep: int = 1,
    ) -> Tensors:
        model, labels = self._model, labels or {}
        nothing = tf.zeros_like(image)[:, None]  # It spares the graph a list of width 0.
        batch, spotted, errors = self._encode(image)
        parts = {"entity": labels.get("required", nothing)}
        if spotted:
            parts["brands"] = tf.where(spotted["prominent"], "BRAND:" + spotted["brands"], "")
        parts["labels"] = tf.concat([labels.get("offers", nothing), nothing], 1)
        names = tf.concat(list(parts.values()), 1)
        sources = tf.concat([tf.fill(tf.shape(part), source) for source, part in parts.items()], 1)
        if self._spotting:
            names = given.without_aliases(names, self._spotting.brands)
        objects = tf.concat([labels.get("objects", nothing), nothing], 1)
        batch |= {"object_labels": objects, "entity_labels": names, "boosts": boosts}
        if labels or spotted:
            batch |= {"sources": sources, "required": (sources != "labels") & (names != "")}

        if self._vlm:
            outputs = vlm.generate(self._vlm, batch, self._search, keep)
        else:
            outputs = generation.generate(model, batch, self._search, keep)
        unfit = (errors == "") & ~tf.math.is_finite(outputs["scores"][:, 0])
        errors = tf.where(unfit, "the names cannot fit in a caption", errors)
        return _with_errors(outputs | self._brands(outputs, spotted), errors)

    def _brands(self, outputs: Tensors, spotted: Tensors) -> Tensors:
        """As in `outputs.read`, a spotted brand leads, or else the model's likeliest."""
        found = {}
        if own := [brand.name for brand in self._model.vocabulary.brands]:
            chance = tf.reduce_max(outputs["confidences"], 1)
            likeliest = tf.gather(own, tf.argmax(outputs["confidences"], 1))
            found = {"brand": tf.where(chance > 0, likeliest, ""), "brand_confidence": chance}
        if spotted:
            brands, chances = spotted["brands"], spotted["confidences"]
            for key, first in {"brand": brands[:, 0], "brand_confidence": chances[:, 0]}.items():
                found[key] = tf.where(chances[:, 0] > 0, first, found.get(key, first))
            found |= {
                "brands": brands,
                "brand_confidences": chances,
                "brand_boxes": spotted["boxes"],
            }
            doubts = tf.where((chances > 0) & (chances < SURE), doubt_about("") + brands, "")
            found["review"] = tf.concat([outputs.get("review", doubts[:, :0]), doubts], 1)
        return found


def _with_errors(outputs: Tensors, errors: tf.Tensor) -> Tensors:
    """Empties the rows that have an error."""

    def emptied(values: tf.Tensor, blank: tf.Tensor | float) -> tf.Tensor:
        return tf.where(
            tf.reshape(errors == "", [-1] + [1] * (values.shape.rank - 1)), values, blank
        )

    scores = emptied(tf.maximum(outputs["scores"], NO_SCORE), NO_SCORE)
    rest = {key: emptied(one, tf.zeros([], one.dtype)) for key, one in outputs.items()}
    return rest | {"scores": scores, "error": errors}


def _best(outputs: Tensors) -> Tensors:
    rest = {key: outputs[key] for key in ("confidence", "review", "error") if key in outputs}
    return {"caption": outputs["captions"][:, 0], "score": outputs["scores"][:, 0]} | rest
