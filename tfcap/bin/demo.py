"""Draws a small data set, then prepares, trains, evaluates, captions and exports.

  tfcap demo [--output=DIR]

It downloads nothing, and prints each command before it runs it.
"""

from pathlib import Path

from absl import flags

from tfcap import files
from tfcap.bin import command

_OUTPUT = flags.DEFINE_string("output", "tfcap-demo", "The folder for all that the demo makes.")


def main(_: list[str]) -> None:
    from tfcap import drawings

    folder = Path(_OUTPUT.value)
    images, data, run = folder / "images", folder / "data", folder / "run"
    with files.owning(folder, "demo"):
        table = drawings.write(images)
        command.call("prepare", annotations=table, output=data, backbone="thumbnail")
        command.call("train", data=data, config="demo", run_dir=run)
        command.call("evaluate", model=run, data=data, output=folder / "test")
        command.call("caption", *sorted((images / "test").iterdir())[::7], model=run)
        command.call("export", model=run, output=folder / "saved_model")


if __name__ == "__main__":
    command.run(main)
