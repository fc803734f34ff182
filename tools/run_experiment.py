"""Prepares, trains and evaluates one row of a results table.

  python tools/run_experiment.py experiments/SET/NAME.toml --data_root=DATA --work_dir=DIR
  python tools/run_experiment.py BASELINE.toml VARIANT.toml --seeds=3 ...

It leaves DIR/SET/NAME/run and DIR/SET/NAME/test, and trains any earlier stage that is missing.
Features are kept in DIR/records, and shared by all experiments. A stopped experiment goes on when
it is run again.

With --seeds, later seeds go to DIR/SET/NAME/seed-N, and it prints each metric's mean and spread. A
second config is compared with the first across those seeds.
"""

import dataclasses
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from absl import flags

from tfcap.bin import command
from tfcap.config import Config, DataConfig
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.readers.configs import read_config
from tfcap.runs.directory import STARTER
from tfcap.schema.example import SPLITS
from tfcap.storage import files

_ROOT = Path(__file__).parents[1]
_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_WORK_DIR = flags.DEFINE_string("work_dir", None, "Where records and runs go.", required=True)
_SET = flags.DEFINE_multi_string("set", [], "A setting, such as train.seed=1; repeatable.")
_NAME = flags.DEFINE_string("name", None, "In place of NAME, for a variant made with --set.")
_SPLIT = flags.DEFINE_enum("split", "test", SPLITS, "What to evaluate on. Tune on val.")
_SEEDS = flags.DEFINE_integer("seeds", 1, "How many seeds, from train.seed up.", lower_bound=1)
_METEOR = flags.DEFINE_bool("meteor", False, "Adds METEOR for the first data set. It needs Java.")


@dataclasses.dataclass(frozen=True)
class Experiment:
    path: Path
    settings: Sequence[str]
    config: Config
    folder: Path

    @classmethod
    def read(cls, path: Path, settings: Sequence[str] = (), name: str | None = None) -> Experiment:
        config = read_config(path, settings)
        if not any(data.train for data in config.data):
            raise TfcapError(f"{path} names no data. Add a [[data]] table with `annotations`.")
        folder = Path(_WORK_DIR.value, path.resolve().parent.name, name or path.stem)
        return cls(path, settings, config, folder)

    def reseeded(self, offset: int) -> Experiment:
        """Returns it with a later seed. Any earlier stage is shared."""
        if not offset:
            return self
        seed = self.config.train.seed + offset
        settings = [*self.settings, f"train.seed={seed}"]
        config = read_config(self.path, settings)
        return Experiment(self.path, settings, config, self.folder / f"seed-{seed}")

    @property
    def parent(self) -> Experiment | None:
        name = self.config.init_from
        return Experiment.read(self.path.parent / name) if name and name != STARTER else None

    @property
    def tuner(self) -> Experiment | None:
        """The latest stage that has tuned the backbone."""
        return self if self.config.backbone.tune else self.parent and self.parent.tuner

    def prepare(self, data: DataConfig) -> Path:
        source, work = Path(_DATA_ROOT.value, data.annotations), Path(_WORK_DIR.value)
        split = "" if data.train else _SPLIT.value
        parts = [*Path(data.annotations).with_suffix("").parts, data.derive, split]
        name = "-".join(filter(None, parts))
        labels = None
        if data.guess_labels:
            labels = self._guess(data)
            name += "-guessed"
        if data.derive or split:
            source = _derive(source, work / "tables" / f"{name}.jsonl", data.derive, split)
        if data.keep_names != "all":
            name += f"-{data.keep_names}"
            table = work / "tables" / f"{name}.jsonl"
            command.call(
                "names",
                annotations=source,
                output=table,
                labels=labels,
                keep=data.keep_names,
                nospacy=True,
            )
            source = table
        backbone = self.config.backbone.name or "siglip"
        store = "text" if data.text else "images" if self.config.needs_images else "features"
        tuner = self.tuner if store == "features" else None
        kind = f"{tuner.folder.parent.name}-{tuner.folder.name}" if tuner else backbone
        records = work / "records" / "-".join(filter(None, [name, data.default_brand, kind, store]))
        # Any records of the same photos will do, whatever their annotations.
        alike = records.parent.glob(f"{parts[0]}-*-{kind}-features")
        command.call(
            "prepare",
            annotations=source,
            output=records,
            backbone=backbone,
            labels=labels,
            store=store,
            model=tuner and tuner.folder / "run",
            default_brand=data.default_brand or None,
            reuse=[other for other in sorted(alike) if other != records and store == "features"],
        )
        return records

    def _guess(self, data: DataConfig) -> Path:
        """Has the labeller guess each photo's objects, and its brand among all of the table's."""
        source = Path(_DATA_ROOT.value, data.annotations)
        stem = "-".join(Path(data.annotations).with_suffix("").parts)
        table = Path(_WORK_DIR.value, "tables", f"{stem}-labels.jsonl")
        if not table.exists():
            examples = read_annotations(source).examples
            brands = {e.name for one in examples for e in one.entities if e.type == "BRAND"}
            listed = table.with_name(f"{stem}-brands.txt")
            with files.replacing(listed) as scratch:
                scratch.write_text("".join(f"{name}\n" for name in sorted(brands)), "utf-8")
            command.call(
                "label",
                *sorted({one.image.parent for one in examples if one.image}),
                output=table,
                brands=listed if brands else None,
                reuse=self.prepare(DataConfig(data.annotations)),
            )
        return table

    def train(self) -> dict[DataConfig, Path]:
        """Returns the records that it learnt from."""
        parent = self.parent
        if parent and not (parent.folder / "trained").exists():
            parent.train()
        records = {data: self.prepare(data) for data in self.config.data if data.train}
        began = time.monotonic()
        command.call(
            "train",
            data=list(records.values()),
            config=self.path,
            run_dir=self.folder / "run",
            init_from=parent.folder / "run" if parent else self.config.init_from or None,
            set=list(self.settings),
        )
        (self.folder / "trained").touch()
        command.tell(f"Training took {(time.monotonic() - began) / 60:.1f} minutes.")
        return records

    def run(self) -> Path:
        """Trains and evaluates. Returns the file of metrics on the first data set."""
        records = self.train()
        for index, data in enumerate(self.config.data):
            suffix = f"-{Path(data.annotations).with_suffix('').as_posix().replace('/', '-')}"
            command.call(
                "evaluate",
                model=self.folder / "run",
                data=records.get(data) or self.prepare(data),
                output=self.folder / (_SPLIT.value + (suffix if index else "")),
                split=_SPLIT.value,
                meteor=_METEOR.value and not index,
                metrics=",".join(self.config.train.metrics) or None,
            )
        return self.folder / _SPLIT.value / "metrics.json"


def _derive(source: Path, table: Path, rule: str, split: str) -> Path:
    options = {
        "annotations": source.absolute(),
        "output": table.absolute(),
        "rule": rule,
        "split": split,
    }
    arguments = [f"--{flag}={value}" for flag, value in options.items() if value]
    line = [sys.executable, "-m", "tools.experiments.derive_table", *arguments]
    if subprocess.call(line, cwd=_ROOT):
        raise TfcapError(f"{table} could not be derived from {source}.")
    return table


def main(paths: list[str]) -> None:
    if not 1 <= len(paths) <= 2:
        raise TfcapError("Name one experiment, such as experiments/flickr8k/best.toml, or two.")
    if len(paths) == 2 and (_NAME.value or _SEEDS.value < 2):
        raise TfcapError("To compare two experiments, give --seeds=2 or more, and no --name.")
    experiments = [Experiment.read(Path(one), _SET.value, _NAME.value) for one in paths]
    found = [[one.reseeded(offset).run() for offset in range(_SEEDS.value)] for one in experiments]
    if _SEEDS.value > 1:
        sys.path.append(str(_ROOT))  # A script cannot import the package that it lies in.
        from tools.experiments import seeds

        by_name = {}
        for one, own in zip(experiments, found, strict=True):
            runs = by_name[f"{one.folder.parent.name}/{one.folder.name}"] = [*map(seeds.read, own)]
            files.write_json(one.folder / f"{_SPLIT.value}-seeds.json", seeds.summary(runs))
        print(seeds.table(by_name))


if __name__ == "__main__":
    command.run(main, takes_paths=True)
