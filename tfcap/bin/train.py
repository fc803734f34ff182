"""Trains a model on records.

  tfcap train --data=DATA --config=PRESET_OR_FILE --run_dir=RUN [--set=key=value]...

Run the same command again to resume. Watch it with `tensorboard --logdir=RUN`.
"""

from pathlib import Path

from absl import flags

from tfcap import runtime
from tfcap.bin import command, shared_flags
from tfcap.readers.configs import PRESETS, read_config
from tfcap.records.manifest import Records

_DATA = flags.DEFINE_multi_string(
    "data", None, "A folder that `tfcap prepare` wrote; repeatable.", required=True
)
_CONFIG = flags.DEFINE_string(
    "config", "show_and_tell", f"A TOML file, or a preset: {', '.join(PRESETS)}."
)
_RUN_DIR = flags.DEFINE_string("run_dir", None, "The folder for the model.", required=True)
_SET = flags.DEFINE_multi_string("set", [], "A setting, such as train.epochs=5; repeatable.")
_WEIGHTS = shared_flags.backbone_weights()
_PRECISION = shared_flags.precision()


def main(more_data: list[str]) -> None:
    config = read_config(_CONFIG.value, _SET.value)
    records = [Records.open(folder) for folder in (*_DATA.value, *more_data)]
    runtime.start_tensorflow()
    from tfcap.training.trainer import describe, train

    run = Path(_RUN_DIR.value)
    best = train(config, records, run, backbone_weights=_WEIGHTS.value, precision=_PRECISION.value)
    command.tell(f"{run} holds the model of epoch {best.epoch}: {describe(best.metrics)}.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
