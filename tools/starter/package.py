"""Copies a run into the package as the starter model, at half the size and without its history.

python -m tools.starter.package DIR/starter/starter/run
"""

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
    from tfcap.captioning.model import Captioning

    model = Captioning.load(RunDirectory.trained(paths[0]), with_backbone=False)
    # Where the records lay is no business of the package's users.
    data = [msgspec.structs.replace(one, folder=Path(one.folder).name) for one in model.info.data]
    model.info = msgspec.structs.replace(model.info, data=data)
    starter = RunDirectory(Path(_OUTPUT.value))
    model.save_description(starter)
    model.save_weights(starter, halved=True)
    size = sum(path.stat().st_size for path in starter.path.iterdir())
    command.tell(f"{starter.path} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
