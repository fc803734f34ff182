"""Prepares, trains and evaluates one row of a results table.

  python tools/run_experiment.py experiments/SET/NAME.toml --data_root=DATA --work_dir=DIR

It leaves DIR/SET/NAME/run and DIR/SET/NAME/test. Features are kept in DIR/records, and shared
by all experiments. A stopped experiment goes on when it is run again.
"""

import time
from pathlib import Path

from absl import flags

from tfcap.bin import command
from tfcap.config import Config, DataConfig
from tfcap.errors import TfcapError
from tfcap.example import SPLITS
from tfcap.readers.configs import read_config

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_WORK_DIR = flags.DEFINE_string("work_dir", None, "Where records and runs go.", required=True)
_SET = flags.DEFINE_multi_string("set", [], "A setting, such as train.seed=1; repeatable.")
_NAME = flags.DEFINE_string("name", None, "In place of NAME, for a variant made with --set.")
_SPLIT = flags.DEFINE_enum("split", "test", SPLITS, "What to evaluate on. Tune on val.")
_METEOR = flags.DEFINE_bool("meteor", False, "Adds METEOR, which needs Java.")


def _prepare(config: Config, data: DataConfig) -> Path:
    backbone = config.backbone.name or "siglip"
    store = "images" if config.needs_images else "features"
    root = Path(_WORK_DIR.value, "records")
    records = root / "-".join([*Path(data.annotations).with_suffix("").parts, backbone, store])
    command.call(
        "prepare",
        annotations=Path(_DATA_ROOT.value, data.annotations),
        output=records,
        backbone=backbone,
        store=store,
        reuse=[other for other in sorted(root.glob(f"*-{backbone}-features")) if other != records],
    )
    return records


def main(paths: list[str]) -> None:
    if len(paths) != 1:
        raise TfcapError("Name one experiment, such as experiments/flickr8k/show_and_tell.toml.")
    path = Path(paths[0])
    config = read_config(path, _SET.value)
    if not config.data:
        raise TfcapError(f"{path} names no data. Add a [[data]] table with `annotations`.")
    folder = Path(_WORK_DIR.value, path.resolve().parent.name, _NAME.value or path.stem)
    records = [_prepare(config, data) for data in config.data]
    began = time.monotonic()
    command.call("train", data=records, config=path, run_dir=folder / "run", set=_SET.value)
    command.tell(f"Training took {(time.monotonic() - began) / 60:.1f} minutes.")
    command.call(
        "evaluate",
        model=folder / "run",
        data=records[0],
        output=folder / _SPLIT.value,
        split=_SPLIT.value,
        meteor=_METEOR.value,
    )


if __name__ == "__main__":
    command.run(main, takes_paths=True)
