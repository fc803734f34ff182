"""Compares tfcap's backbones with their PyTorch references. Both sides start from the files."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import arithmetic, runtime
from tfcap.schema.backbones import BATCH_SIZE, DEFAULT_WEIGHTS

_IMAGES = flags.DEFINE_string("images", None, "A folder of JPEG photos.", required=True)
_PYTHON = flags.DEFINE_string(
    "reference_python", None, "A Python that has torch, transformers and timm.", required=True
)
_BACKBONES = flags.DEFINE_list("backbones", "siglip,inception_v3,resnet50", "Which to check.")
_COUNT = flags.DEFINE_integer("count", 96, "How many photos.")

Results = dict[str, np.ndarray]


def _reference(name: str, paths: list[Path]) -> Results:
    script = Path(__file__).with_name("reference_backbone.py")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "features.npz")
        arguments = [_PYTHON.value, script, name, DEFAULT_WEIGHTS[name], output, *paths]
        subprocess.run([str(part) for part in arguments], check=True, capture_output=True)
        return dict(np.load(output))


def _ours(name: str, precision: str, paths: list[Path]) -> Results:
    from tfcap.vision import pixels
    from tfcap.vision.backbone import Backbone

    backbone = Backbone(name, arithmetic=arithmetic.for_features(precision))
    encode = backbone.encoder(backbone.grid)
    batches = pixels.in_batches(paths, Path.read_bytes, backbone.size, BATCH_SIZE)
    outputs = [encode(np.stack([np.asarray(image) for _, image in batch])) for batch in batches]
    return {key: np.concatenate([part[key] for part in outputs]) for key in outputs[0]}


def _lowest_cosines(ours: Results, theirs: Results) -> str:
    lowest = []
    for key in ("pooled", "grid"):
        a, b = (side[key].reshape(len(side[key]), -1).astype(float) for side in (ours, theirs))
        cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
        lowest.append(f"{key} {cosines.min():.5f}")
    return ", ".join(lowest)


def main(_: list[str]) -> None:
    runtime.start_tensorflow()
    paths = sorted(Path(_IMAGES.value).glob("*.jpg"))[: _COUNT.value]
    for name in _BACKBONES.value:
        truth = _reference(name, paths)
        for precision in ("float32", "bfloat16", *["int8"] * (name == "siglip")):
            cosines = _lowest_cosines(_ours(name, precision, paths), truth)
            print(f"{name} {precision}: lowest cosine {cosines}", flush=True)


if __name__ == "__main__":
    command.run(main)
