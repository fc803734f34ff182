"""Measures how often the command, the Python API and the SavedModel give the same caption.

  python tools/check_agreement.py --images=DIR [--model=RUN]

The photos are first saved again in mixed sizes, from a thumbnail to 12 megapixels.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from absl import flags
from PIL import Image

import tfcap
from tfcap.bin import command
from tfcap.photos.folders import find_images
from tfcap.readers.predictions import read_predictions
from tfcap.runs.directory import STARTER

_MODEL = flags.DEFINE_string("model", STARTER, "A run directory.")
_IMAGES = flags.DEFINE_string("images", None, "A folder of photos.", required=True)
_COUNT = flags.DEFINE_integer("count", 100, "How many photos.")

_SIZES = ((640, 480), (224, 224), (375, 500), (1600, 900), (120, 90), (333, 1001), (4000, 3000))


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = itertools.islice(find_images([_IMAGES.value]), _COUNT.value)
        photos = []
        for index, (source, size) in enumerate(zip(sources, itertools.cycle(_SIZES))):
            photos.append(folder / f"{index:05d}.jpg")
            Image.open(source).convert("RGB").resize(size).save(photos[-1], quality=90)

        found = {}
        for precision in ("float32", "bfloat16"):
            output = folder / f"{precision}.jsonl"
            command.call("caption", folder, model=_MODEL.value, output=output, precision=precision)
            found[f"command, {precision}"] = list(read_predictions(output).values())
            model = tfcap.load(_MODEL.value, precision=precision)
            found[f"API, {precision}"] = [model.caption(one)[0].caption or "" for one in photos]
        command.call("export", model=_MODEL.value, output=folder / "export")
        script = Path(__file__).with_name("call_saved_model.py")
        served = json.loads(
            subprocess.check_output([sys.executable, script, folder / "export/1", *photos])
        )
    for loader in ("python", "graph"):
        found[f"SavedModel, {loader} loader"] = served[loader]["caption"]

    for interface, captions in found.items():
        exact, fast = (
            sum(a == b for a, b in zip(captions, found[f"command, {precision}"], strict=True))
            for precision in ("float32", "bfloat16")
        )
        print(f"{interface}: of {len(photos)}, {exact} as the float32 command, {fast} as bfloat16")


if __name__ == "__main__":
    command.run(main)
