"""Compares tfcap's backbones with their PyTorch references: features, and photos per second.

Both sides start from the files, and take turns on the same cores.
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from absl import flags

from tfcap import runtime
from tfcap.bin import command

_IMAGES = flags.DEFINE_string("images", None, "A folder of JPEG photos.", required=True)
_PYTHON = flags.DEFINE_string(
    "reference_python", None, "A Python that has torch, transformers and timm.", required=True
)
_BACKBONES = flags.DEFINE_list("backbones", "siglip,inception_v3,resnet50", "Which to check.")
_COUNT = flags.DEFINE_integer("count", 96, "How many photos.")
_ROUNDS = flags.DEFINE_integer("rounds", 3, "Timed turns for each side, in bfloat16.")

Results = dict[str, np.ndarray]


def _reference(name: str, precision: str, paths: list[Path]) -> Results:
    from tfcap.backbones import DEFAULT_WEIGHTS

    script = Path(__file__).with_name("reference_backbone.py")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "features.npz")
        arguments = [_PYTHON.value, script, name, DEFAULT_WEIGHTS[name], precision, output, *paths]
        subprocess.run([str(part) for part in arguments], check=True, capture_output=True)
        return dict(np.load(output))


def _ours(name: str, precision: str, paths: list[Path]) -> Callable[[], Results]:
    import tensorflow as tf

    from tfcap.vision import pixels
    from tfcap.vision.backbone import Backbone

    backbone = Backbone(name, policy=precision)
    encode = tf.function(lambda batch: backbone(batch, backbone.grid), reduce_retracing=True)

    def run(paths: list[Path] = paths) -> Results:
        began = time.perf_counter()
        batches = pixels.in_batches(paths, Path.read_bytes, backbone.size, 16)
        outputs = [encode(np.stack([np.asarray(image) for _, image in batch])) for batch in batches]
        results = {"seconds": np.array(time.perf_counter() - began)}
        return results | {
            key: np.concatenate([part[key] for part in outputs]) for key in outputs[0]
        }

    run(paths[:16])
    return run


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
        truth = _reference(name, "float32", paths)
        runs = {precision: _ours(name, precision, paths) for precision in ("float32", "bfloat16")}
        for precision, run in runs.items():
            print(f"{name} {precision}: lowest cosine {_lowest_cosines(run(), truth)}", flush=True)
        turns = [
            (runs["bfloat16"](), _reference(name, "bfloat16", paths)) for _ in range(_ROUNDS.value)
        ]
        for side, results in zip(("tfcap", "PyTorch"), zip(*turns, strict=True), strict=False):
            rate = len(paths) / statistics.median(float(turn["seconds"]) for turn in results)
            print(f"{name} bfloat16: {side} {rate:.1f} photos/s", flush=True)


if __name__ == "__main__":
    command.run(main)
