"""Compares SigLIP's text tower with Transformers, and its shortcut with the exact result."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.schema.backbones import DEFAULT_WEIGHTS

_TEXTS = flags.DEFINE_string("texts", None, "One caption a line.", required=True)
_PYTHON = flags.DEFINE_string(
    "reference_python", None, "A Python that has torch, transformers, sentencepiece and protobuf."
)
_COUNT = flags.DEFINE_integer("count", 500, "How many captions, from the end of the file.")
_AWKWARD = ("", "M&M's at the Café, 1998!", "可口可乐  logo", "a very long text " * 30)


def _reference(python: str, texts: list[str]) -> np.ndarray:
    script = Path(__file__).with_name("reference_text_tower.py")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "embeddings.npy")
        line = [python, str(script), DEFAULT_WEIGHTS["siglip"], str(output)]
        subprocess.run(line, input=json.dumps(texts).encode(), check=True, capture_output=True)
        return np.load(output)


def _cosines(a: np.ndarray, b: np.ndarray) -> str:
    values = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    low = np.percentile(values, 5)
    return f"mean {values.mean():.5f}, 5th percentile {low:.5f}, lowest {values.min():.5f}"


def main(_: list[str]) -> None:
    runtime.start_tensorflow()
    from tfcap.vision.siglip_text import TextTower

    texts = Path(_TEXTS.value).read_text().splitlines()[-_COUNT.value :]
    tower = TextTower(precision="auto")
    if _PYTHON.value:
        few = [*_AWKWARD, *texts[:20]]
        truth = _reference(_PYTHON.value, few)
        for name, ours in (("float32", TextTower()), ("auto", tower)):
            print(f"{name} against Transformers: {_cosines(ours.embed(few), truth)}")
    # One text of each length fits the shortcut before the clock starts.
    by_length = dict(zip(map(len, tower.tokenize(texts)), texts, strict=True))
    tower.embed(list(by_length.values()), exact=False)
    results = []
    for exact in (True, False):
        began = time.perf_counter()
        results.append(tower.embed(texts, exact))
        print(f"exact={exact}: {len(texts) / (time.perf_counter() - began):.0f} texts/s")
    mean = results[0].mean(0)
    print(f"Shortcut against exact: {_cosines(*results)}")
    print(f"With the mean removed: {_cosines(*(one - mean for one in results))}")


if __name__ == "__main__":
    command.run(main)
