"""Fine-tunes the starter on one narrow kind of photo, and measures what is gained and kept.

  python -m tools.checks.fine_tuning --data_root=DATA --work_dir=DIR --kind=shoes

"Plain" is the run's own network, writing for every picture, as with train.keep_parent=false.
"""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import arithmetic, runtime
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.runs.directory import RunDirectory
from tfcap.schema.backbones import BATCH_SIZE, DEFAULT_GRID
from tfcap.schema.example import Example
from tfcap.storage.files import digest
from tools.pictures import figures, sets
from tools.pictures.systems import Answer

_KINDS: dict[str, tuple[str, Callable[[Example], bool]]] = {
    "shoes": ("products/entities.csv", lambda one: "Shoes" in "".join(one.objects[:1])),
    "dogs": ("flickr8k/Flickr8k.token.txt", lambda one: all("dog" in c for c in one.captions)),
}
_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_WORK_DIR = flags.DEFINE_string("work_dir", None, "Where records and runs go.", required=True)
_KIND = flags.DEFINE_enum("kind", "shoes", list(_KINDS), "Of photo.")
_SIZES = flags.DEFINE_list("sizes", ["4", "50", "500"], "How many photos to learn from.")
_HELD_OUT = {"val": 50, "test": 120}


def _drawn(examples: Sequence[Example], split: str, count: int) -> list[Example]:
    own = (one for one in examples if one.split == split)
    return sorted(own, key=lambda one: digest(one.id.encode()))[:count]


def main(_: list[str]) -> None:
    runtime.start_tensorflow()
    from tfcap.captioning import generation
    from tfcap.captioning.model import Model
    from tfcap.inference import sources
    from tfcap.preparation.prepare import Options, prepare
    from tfcap.runs.loading import load
    from tfcap.training import setup
    from tfcap.training.trainer import train
    from tfcap.vision import pixels

    root, work = Path(_DATA_ROOT.value), Path(_WORK_DIR.value, _KIND.value)
    table, belongs = _KINDS[_KIND.value]
    # Without their labels, as most users' tables are.
    examples = [
        Example(one.id, one.image, one.split, one.captions)
        for one in filter(belongs, read_annotations(root / table).examples)
    ]
    val, test = (_drawn(examples, *pair) for pair in _HELD_OUT.items())
    pictures = {
        "own": [sets.Picture(one.id, Path(str(one.image)), one.captions) for one in test],
        "coco": sets.read(root, "coco", "test"),
        "objects": sets.read(root, "objects", "test"),
    }
    plan = arithmetic.for_evaluation("float32")
    starter = load(RunDirectory.starter(), plan)
    assert starter.backbone
    encode, size = starter.backbone.encoder(DEFAULT_GRID), starter.backbone.size
    batches = {
        name: [
            encode(np.array([square for _, square in batch], np.uint8))
            for batch in pixels.in_batches(own, lambda one: one.path.read_bytes(), size, BATCH_SIZE)
        ]
        for name, own in pictures.items()
    }

    def report(title: str, model: Model) -> None:
        generate, cells = generation.generator(model, model.config.search), []
        for name, own in pictures.items():
            captions = [
                caption.decode()
                for batch in batches[name]
                for labels in [sources.as_batch([sources.Hints()] * len(batch["pooled"]))]
                for caption in generate(batch | labels)["captions"].numpy()[:, 0]
            ]
            answers = dict(zip(own, map(Answer, captions), strict=True))
            found = (figures.named if name == "objects" else figures.cider)(answers)
            cells.append(f"{found.value:.3f} ({found.low:.3f}–{found.high:.3f})")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    print(f"| Model | CIDEr, {len(test)} own photos | CIDEr, coco/ | Things named |")
    report("The starter", starter)
    for count in _SIZES.value:
        chosen = Annotations([*_drawn(examples, "train", int(count)), *val])
        records = prepare(chosen, work / count / "records", Options()).records
        run = RunDirectory(work / count / "run")
        train(read_config("starter"), [records], run.path, setup.Options(RunDirectory.starter()))
        tuned = load(run, plan, with_backbone=False)
        report(f"{count} photos", tuned)
        report(f"{count} photos, plain", dataclasses.replace(tuned, parent=None))


if __name__ == "__main__":
    command.run(main)
