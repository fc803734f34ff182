"""What the contestants work on, made from the public data once and kept in the work folder."""

import dataclasses
import functools
import json
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.readers.annotations import read_annotations
from tfcap.records.manifest import Records
from tfcap.schema.example import Example

_ROOT = Path(__file__).parents[2]


@dataclasses.dataclass(frozen=True)
class Inputs:
    """`work` is laid out as tools/run_experiment.py does it, so the two share records and runs."""

    data: Path
    work: Path

    @property
    def folder(self) -> Path:
        return self.work / "benchmark"

    @functools.cached_property
    def examples(self) -> list[Example]:
        return list(read_annotations(self.data / "flickr8k/Flickr8k.token.txt").examples)

    @property
    def test(self) -> list[Example]:
        return [example for example in self.examples if example.split == "test"]

    def photos(self, count: int) -> list[Path]:
        return [example.image for example in self.test[:count] if example.image]

    def photo_folder(self, count: int) -> Path:
        def copy(folder: Path) -> None:
            folder.mkdir()
            for photo in self.photos(count):
                shutil.copy(photo, folder)

        return self._made(f"photos-{count}", copy)

    def large_photos(self, count: int) -> list[Path]:
        """12 megapixels, with a sensor's noise, without which they would decode too easily."""

        def enlarge(folder: Path) -> None:
            folder.mkdir()
            noise = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1)).astype(np.int16)
            for photo in self.photos(count):
                pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000)))
                noisy = (pixels + noise).clip(0, 255).astype(np.uint8)
                Image.fromarray(noisy).save(folder / photo.name, quality=92)

        return sorted(self._made(f"large-{count}", enlarge).iterdir())

    def brands(self, count: int) -> Path:
        """A list of made-up names, of which a third have two words."""

        def write(path: Path) -> None:
            chance, names = random.Random(0), set[str]()
            syllables = [a + b for a in "bcdfgklmnprstvz" for b in ("a", "e", "i", "o", "on", "ex")]
            while len(names) < count:
                name = "".join(chance.choices(syllables, k=chance.randint(2, 3)))
                kind = chance.choice(["foods", "sport", "motors"] + [""] * 6)
                names.add(f"{name} {kind}".title().strip())
            path.write_text("\n".join(sorted(names)))

        return self._made(f"brands-{count}.txt", write)

    def records(self, backbone: str) -> Path:
        records = self.work / "records" / f"flickr8k-Flickr8k.token-{backbone}-features"
        if not (records / "manifest.json").exists():
            annotations = self.data / "flickr8k/Flickr8k.token.txt"
            command.call("prepare", annotations=annotations, output=records, backbone=backbone)
        return records

    def run(self, name: str) -> Path:
        """The trained model of experiments/NAME.toml."""
        if not (self.work / name / "trained").exists():
            script, config = _ROOT / "tools/run_experiment.py", _ROOT / f"experiments/{name}.toml"
            folders = [f"--data_root={self.data}", f"--work_dir={self.work}"]
            subprocess.run([sys.executable, script, config, *folders], check=True)
        return self.work / name / "run"

    def features(self, backbone: str, count: int) -> Path:
        """The first test photos' pooled features, as a NumPy file."""

        def save(path: Path) -> None:
            records = Records.open(self.records(backbone))
            runtime.start_tensorflow()
            from tfcap.records import codec, dataset

            batch = next(iter(dataset.serialized(records, "test").batch(count)))
            np.save(path, codec.parse(batch, records.manifest)["pooled"])

        return self._made(f"{backbone}-{count}.npy", save)

    def corpus(self, images: int) -> Path:
        """Each caption joins halves of two real ones, so that a cache gains little from repeats."""

        def write(path: Path) -> None:
            chance, groups = random.Random(0), []
            for index in range(images):
                example = self.examples[index % len(self.examples)]
                words = [caption.split() for caption in example.captions]
                pairs = (chance.sample(words, 2) for _ in range(6))
                groups.append(
                    [
                        " ".join(a[: chance.randint(1, len(a))] + b[chance.randrange(len(b)) :])
                        for a, b in pairs
                    ]
                )
            path.write_text(json.dumps([[one[0] for one in groups], [one[1:] for one in groups]]))

        return self._made(f"corpus-{images}.json", write)

    def _made(self, name: str, make: Callable[[Path], None]) -> Path:
        path, scratch = self.folder / name, self.folder / f"partial-{name}"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(scratch, ignore_errors=True)
            make(scratch)
            scratch.rename(path)
        return path
