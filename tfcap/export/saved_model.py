"""Writing a SavedModel that takes image files' bytes and returns sentences, for a server."""

import io
import json
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow_serving.apis import prediction_log_pb2

from tfcap.captioning import generation
from tfcap.captioning.model import Model
from tfcap.captioning.vlm import SEARCH, Vlm
from tfcap.errors import TfcapError
from tfcap.export import replay
from tfcap.export.signatures import Signatures
from tfcap.models.base import Tensors
from tfcap.storage import files
from tfcap.storage.files import Location
from tfcap.vision.spotting import Spotting

_KIND = "versions"


def export(
    model: Model,
    output: Location,
    beam_size: int | None = None,
    spotting: Spotting | None = None,
    check: bool = True,
    vlm: Vlm | None = None,
    look_closer: bool = True,
    gender_neutral: bool = False,
) -> Location:
    """Writes the signatures of `Signatures` as the next version in `output`, and returns that.

    A server that watches `output` can load the version only once it is whole and checked.
    With a `vlm`, that writes the captions, and `model` is its starter.
    """
    assert model.backbone
    files.require_own(output, "export", _KIND)  # This should not wait for the tracing.
    # Variables held by a plain tf.Module are lost to the graph loader that servers use.
    archive, others = keras.export.ExportArchive(), vlm.parts if vlm else []
    others += [spotting.pooler] if spotting else []
    layers = [layer for one in model.lineage for layer in one.layers]
    if judge := model.judge:
        others += [judge.memory, judge.checker, *judge.tokenizer.resources]
    for part in (*layers, model.backbone.model, *model.tokenizer.resources, *others):
        archive.track(part)
    search = generation.adjusted(SEARCH if vlm else model.config.search, beam_size, gender_neutral)
    signatures = Signatures(model, search, spotting, look_closer, vlm)
    sample, requests = _sample(), {}
    for name, (function, specs) in signatures.by_name().items():
        archive.add_endpoint(name, function, specs)
        requests[name] = {spec.name: sample[spec.name] for spec in specs}

    with files.owning(output, "export", _KIND):
        scratch = output / ".partial"
        files.remove_tree(scratch)
        try:
            archive.write_out(str(scratch), verbose=False)
            _write_warm_up(scratch / replay.WARM_UP, requests)
            if check:
                subwords = bool((vlm or model).tokenizer.resources)
                _check(scratch, signatures.best(sample["image"]), subwords)
            numbers = [int(one.name) for one in output.iterdir() if one.name.isdecimal()]
            version = output / str(max(numbers, default=0) + 1)
            _publish(scratch, version)
        finally:
            files.remove_tree(scratch)  # It may be what fills the disk.
    return version


def _publish(scratch: Location, version: Location) -> None:
    """A remote store moves a folder one object at a time, and shows it from the first.

    So the file that makes it a SavedModel goes last. Until then, a server finds none and retries.
    """
    if isinstance(scratch, Path):
        files.move(scratch, version)
        return
    try:
        for folder, _, names in reversed(list(tf.io.gfile.walk(str(scratch)))):
            inside = folder.removeprefix(str(scratch)).strip("/")
            source, target = ((one / inside if inside else one) for one in (scratch, version))
            target.mkdir(parents=True, exist_ok=True)
            for name in sorted(
                names, key=lambda name: name == tf.saved_model.SAVED_MODEL_FILENAME_PB
            ):
                files.move(source / name, target / name)
    except BaseException:
        files.remove_tree(version)
        raise


def _sample() -> Tensors:
    """A value for every input, with a file of each format, so that each decoder is run."""
    grey = Image.radial_gradient("L")
    picture, images = Image.merge("RGB", (grey, Image.linear_gradient("L"), grey)), []
    for kind in ("JPEG", "PNG", "WEBP"):
        picture.save(file := io.BytesIO(), kind)
        images.append(file.getvalue())
    labels = {"entities": "PLACE:Oslo", "offers": "", "objects": "sky"}
    values = {name: [[text]] * len(images) for name, text in labels.items()}
    boosts = dict.fromkeys(("object_boost", "entity_boost"), [1.0] * len(images))
    every = {"image": images, **boosts, **values}
    return {name: tf.constant(value) for name, value in every.items()}


def _write_warm_up(path: Location, requests: dict[str, Tensors]) -> None:
    """TensorFlow Serving runs these before it takes traffic, which builds every kernel."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, inputs in requests.items():
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = signature
            for name, value in inputs.items():
                log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())


def _check(folder: Location, expected: Tensors, subwords: bool) -> None:
    script = [sys.executable, "-P", str(Path(replay.__file__)), str(folder)]
    child = subprocess.run(script + ["--text"] * subwords, capture_output=True, text=True)
    if child.returncode:
        fault = (child.stderr.strip().splitlines() or [f"status {child.returncode}"])[-1]
    else:
        found, captions = json.loads(child.stdout), expected["caption"].numpy()
        same = found["caption"] == [caption.decode() for caption in captions]
        if same and np.allclose(found["score"], expected["score"], atol=1e-2):
            return
        fault = "it gives other captions than the model"
    raise TfcapError(
        f"The SavedModel failed its check in a fresh process, so it is dropped: {fault}"
    )
