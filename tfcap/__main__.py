"""`tfcap NAME …` runs the module `tfcap.bin.NAME`."""

import runpy
import sys

from tfcap.errors import suggest
from tfcap.version import __version__

COMMANDS = {
    "caption": "Caption photos, with names and brands",
    "label": "Label photos with the objects and brands in them",
    "names": "Keep in captions only the names that their labels hold",
    "prepare": "Turn annotations and photos into records",
    "train": "Train a model on records",
    "evaluate": "Caption a split of some records, and score it",
    "score": "Score anyone's captions against references",
    "report": "Turn results into a web page, or compare two blind",
    "write": "Put captions into sidecars or photos, as alt text",
    "serve": "Caption photos over HTTP",
    "export": "Write a SavedModel: image bytes in, sentence out",
    "download": "Fetch the pretrained models, for a machine that will be offline",
    "demo": "Caption a few real photos, and write a report",
}


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if name in COMMANDS:
        del sys.argv[1]
        runpy.run_module(f"tfcap.bin.{name}", run_name="__main__", alter_sys=True)
    elif name == "--version":
        print(f"tfcap {__version__}")
    elif name in ("-h", "--help", "help"):
        print("Image captions that name things.\n\n  tfcap COMMAND [--help]\n")
        print("\n".join(f"  {command:<9} {summary}" for command, summary in COMMANDS.items()))
    else:
        print(f"tfcap: there is no command '{name}'. {suggest(name, COMMANDS)}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
