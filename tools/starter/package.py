"""Copies a run into the package as the starter model, at half the size and without its history.

python -m tools.starter.package DIR/starter/starter/run
"""

import dataclasses
from pathlib import Path

import msgspec
from absl import flags

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.errors import TfcapError
from tfcap.runs.directory import RunDirectory

_OUTPUT = flags.DEFINE_string("output", str(RunDirectory.starter().path), "The folder.")


def main(paths: list[str]) -> None:
    if len(paths) != 1:
        raise TfcapError("Name one run directory.")
    runtime.start_tensorflow()
    from tfcap.runs import saving, weights
    from tfcap.runs.loading import load

    model = load(RunDirectory.trained(paths[0]), with_backbone=False)
    # Where the records lay is no business of the package's users.
    data = [msgspec.structs.replace(one, folder=Path(one.folder).name) for one in model.info.data]
    model = dataclasses.replace(model, info=msgspec.structs.replace(model.info, data=data))
    starter = RunDirectory(Path(_OUTPUT.value))
    saving.describe(model, starter)
    weights.save(model, starter, halved=True)
    size = sum(path.stat().st_size for path in starter.path.iterdir())
    command.tell(f"{starter.path} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
