"""Measures the peak memory of `tfcap train`, through a whole epoch, on generated records.

  python -m tools.checks.scale --work_dir=DIR [--sizes=100000,1000000]

Words follow Zipf's law without end, so that new ones keep coming as in real text. The model is
tiny, so that any growth shows against little else.
"""

from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.records import manifest
from tfcap.schema.backbones import REGIONS, BackboneId
from tfcap.schema.example import Example, Split
from tfcap.storage import files
from tools.checks import usage

_WORK_DIR = flags.DEFINE_string("work_dir", None, "Where records and runs go.", required=True)
_SIZES = flags.DEFINE_list("sizes", "100000,1000000", "How many records to train on.")

_WIDTH, _SHARD = 64, 256
_LETTERS = str.maketrans("0123456789", "aeioklmnst")
_SETTINGS = (
    *('model.sources=["image"]', "model.coverage=false", "model.grid=0", "model.width=16"),
    *("model.layers=1", "model.feed_forward=32", "model.encoders.image.layers=0"),
    *("labels.mode=name", "text.subwords=400", "train.batch_size=512", "train.epochs=1"),
    "train.min_steps=0",
)


def _generate(folder: Path, size: int) -> None:
    runtime.start_tensorflow()
    import tensorflow as tf

    from tfcap.records import codec

    chance = np.random.default_rng(0)
    counts: dict[Split, int] = {"train": size, "val": _SHARD}
    splits = {split: manifest.SplitContents([], count, count) for split, count in counts.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in counts.items():
        for start in range(0, count, _SHARD):
            splits[split].shards.append(name := f"{split}-{start // _SHARD:05d}.tfrecord")
            with tf.io.TFRecordWriter(str(folder / name)) as writer:
                for index in range(start, min(start + _SHARD, count)):
                    words = chance.zipf(1.4, chance.integers(6, 14))
                    caption = " ".join(map(str, words)).translate(_LETTERS)
                    payload = codec.pack({"pooled": chance.normal(size=_WIDTH)})
                    example = Example(f"{split}{index}", captions=(caption,))
                    writer.write(codec.serialize(example, index, payload))
    features = manifest.Features(BackboneId(REGIONS, "generated", ""), "float32", 0, _WIDTH)
    stored = (manifest.FORMAT_VERSION, "features", REGIONS, None, features, splits, ["captions"])
    files.write_json(folder / manifest.MANIFEST, manifest.Manifest(*stored))  # type: ignore[arg-type]


def main(_: list[str]) -> None:
    for size in map(int, _SIZES.value):
        records, run = (Path(_WORK_DIR.value, f"{name}-{size}") for name in ("records", "run"))
        if not (records / manifest.MANIFEST).exists():
            _generate(records, size)
        files.remove_tree(run)
        line = ["train", f"--data={records}", f"--run_dir={run}", "--config=multi_encoder"]
        peak, seconds = usage.measure([*line, *(f"--set={one}" for one in _SETTINGS)])
        print(f"{size:,}: {peak:,.0f} MB, {seconds:.0f} CPU s", flush=True)


if __name__ == "__main__":
    command.run(main)
