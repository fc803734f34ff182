"""Writing a SavedModel that takes image files' bytes and returns sentences."""

import shutil
from pathlib import Path

import keras
import tensorflow as tf

from tfcap import files
from tfcap.models.base import Tensors
from tfcap.models.captioning import Captioning
from tfcap.vision import graph_decoding

_GRAPH = "saved_model.pb"


def export(captioning: Captioning, output: Path, beam_size: int | None = None) -> None:
    """Writes the signatures `serving_default`, `beams` and `describe`, in core TensorFlow ops."""
    backbone, search = captioning.backbone, captioning.search(beam_size)
    assert backbone

    def generate(image: tf.Tensor, keep: int) -> Tensors:
        pixels = graph_decoding.load(image, backbone.size)
        return captioning.generate({"pixels": pixels}, search, keep)

    def best(image: tf.Tensor) -> Tensors:
        outputs = describe(image)
        return {"caption": outputs["caption"], "score": outputs["score"]}

    def describe(image: tf.Tensor) -> Tensors:
        outputs = generate(image, 1)
        described = {"caption": outputs["captions"][:, 0], "score": outputs["scores"][:, 0]}
        if brands := [brand.name for brand in captioning.vocabulary.brands]:
            confidence = tf.reduce_max(outputs["confidences"], 1)
            likeliest = tf.gather(brands, tf.argmax(outputs["confidences"], 1))
            described["brand"] = tf.where(confidence > 0, likeliest, "")
            described["brand_confidence"] = confidence
        return described | {key: value for key, value in outputs.items() if "/" in key}

    def beams(image: tf.Tensor) -> Tensors:
        outputs = generate(image, search.beam_size)
        return {"captions": outputs["captions"], "scores": outputs["scores"]}

    # Variables held by a plain tf.Module are lost to the graph loader that servers use.
    archive = keras.export.ExportArchive()
    archive.track(captioning.model)
    archive.track(captioning.heads)
    archive.track(backbone.model)
    signature = [tf.TensorSpec([None], tf.string, name="image")]
    archive.add_endpoint("serving_default", best, signature)
    archive.add_endpoint("beams", beams, signature)
    archive.add_endpoint("describe", describe, signature)

    with files.owning(output, "export"):
        scratch = output / ".partial"
        shutil.rmtree(scratch, ignore_errors=True)
        archive.write_out(str(scratch), verbose=False)
        # The graph file goes first and comes last, so a mix of two exports never loads.
        (output / _GRAPH).unlink(missing_ok=True)
        for part in sorted(scratch.iterdir(), key=lambda path: path.name == _GRAPH):
            shutil.rmtree(output / part.name, ignore_errors=True)
            part.replace(output / part.name)
        scratch.rmdir()
