"""Trains a model on records.

  tfcap train --data=DATA --config=PRESET_OR_FILE --run_dir=RUN [--set=key=value]...

Run the same command again to resume. Watch it with `tensorboard --logdir=RUN`.
For several machines, run it on each with TF_CONFIG set.
"""

from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import runtime
from tfcap.readers.brands import read_brands
from tfcap.readers.configs import PRESETS, read_config
from tfcap.records.manifest import Records
from tfcap.runs.directory import STARTER, RunDirectory
from tfcap.storage import files

_DATA = flags.DEFINE_multi_string(
    "data", None, "A folder that `tfcap prepare` wrote; repeatable.", required=True
)
_CONFIG = flags.DEFINE_string(
    "config",
    None,
    f"A TOML file, or a preset: {', '.join(PRESETS)}. By default show_and_tell, or starter to "
    "fine-tune the starter.",
)
_RUN_DIR = flags.DEFINE_string("run_dir", None, "The folder for the model.", required=True)
_SET = flags.DEFINE_multi_string("set", [], "A setting, such as train.epochs=5; repeatable.")
_INIT_FROM = flags.DEFINE_string("init_from", None, "A run to start from, or `starter`.")
_DEVICES = flags.DEFINE_integer(
    "devices",
    None,
    "How many GPUs to use, if not all; or logical devices on the CPU.",
    lower_bound=1,
    upper_bound=64,
)
_BRANDS = shared_flags.brands()
_WEIGHTS = shared_flags.backbone_weights()
_PRECISION = shared_flags.precision()


def _usual_preset(parent: RunDirectory | None) -> str:
    info = parent.read_info() if parent else None
    return STARTER if info and (info.checks or info.examples is not None) else "show_and_tell"


def main(more_data: list[str]) -> None:
    parent = RunDirectory.trained(_INIT_FROM.value) if _INIT_FROM.value else None
    source = _CONFIG.value or _usual_preset(parent)
    config = read_config(source, _SET.value)
    records = [Records.open(folder) for folder in (*_DATA.value, *more_data)]
    if source == STARTER and all(one.manifest.store == "text" for one in records):
        blind = ["model.pooled=false", "model.grid=0", "model.standardize=false"]
        config = read_config(source, [*blind, *_SET.value])
    brands = read_brands(Path(_BRANDS.value)) if _BRANDS.value else ()
    runtime.start_tensorflow()
    from tfcap.training.cluster import Cluster

    cluster = Cluster.join(_DEVICES.value)
    from tfcap.training.cross_validation import cross_validate
    from tfcap.training.setup import Options
    from tfcap.training.trainer import train
    from tfcap.training.validation import describe

    run, options = (
        files.locate(_RUN_DIR.value),
        Options(parent, brands, _WEIGHTS.value, _PRECISION.value, cluster),
    )
    best = (cross_validate if config.train.folds > 1 else train)(config, records, run, options)
    command.tell(f"{run} holds the model of epoch {best.epoch}: {describe(best.metrics)}.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
