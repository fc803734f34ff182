"""Captions a few real photos with their names, and writes a report.

  tfcap demo [--output=DIR] [--model=NAME] [--train]

The photos come with matplotlib, and with scikit-image if that is installed. The first call
downloads SigLIP, 800 MB, and for doubtful pictures SmolVLM, 1 GB. With --train, it draws a small
data set instead, then prepares, trains, evaluates, captions and exports, and downloads nothing.
Each command is printed before it runs.
"""

import importlib.util
import shutil
import tempfile
from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.readers.results import read_results
from tfcap.storage import edits, files

_OUTPUT = flags.DEFINE_string("output", "tfcap-demo", "The folder for all that the demo makes.")
_MODEL = shared_flags.model("As for `tfcap caption`. With starter, only SigLIP is downloaded.")
_OVERWRITE = shared_flags.overwrite()
_TRAIN = flags.DEFINE_bool("train", False, "Trains a model on drawings, step by step.")

# The names are those in the packages' own descriptions of their photos.
_PHOTOS = {
    "matplotlib/mpl-data/sample_data/grace_hopper.jpg": "PERSON:Grace Hopper",
    "skimage/data/astronaut.png": "PERSON:Eileen Collins",
    "skimage/data/chelsea.png": "ANIMAL:Chelsea",
    "skimage/data/coffee.png": "",
    "skimage/data/motorcycle_left.png": "",
    "skimage/data/page.png": "",
    "skimage/data/rocket.jpg": "",
}
_BRANDS = ("Coca-Cola", "Honda", "Nike", "Starbucks", "Yamaha")


def _caption(folder: Path) -> None:
    photos, results = folder / "photos", folder / "results.csv"
    names, brands, report = folder / "names.csv", folder / "brands.txt", folder / "report.html"
    overwrite = _OVERWRITE.value
    for output in (names, brands, results, report):
        edits.check(output, overwrite)
    rows = ["image,entities"]
    for path, entity in _PHOTOS.items():
        package, _, inside = path.partition("/")
        spec = importlib.util.find_spec(package)
        if spec and spec.origin and (photo := Path(spec.origin).parent / inside).is_file():
            _copy(photo, photos / photo.name)
            rows.append(f"photos/{photo.name},{entity}")
    for output, lines in ((names, rows), (brands, _BRANDS)):
        with edits.replacing(output, overwrite) as scratch:
            scratch.write_text("\n".join(lines), "utf-8")
    given = {"labels": names, "require_labels": True, "brands": brands, "model": _MODEL.value}
    command.call("caption", photos, **given, output=results, overwrite=overwrite)
    for result in read_results(results):
        doubts = "".join(f" [{reason}]" for reason in result.review)
        print(f"{Path(result.image).name:<20} {result.caption}{doubts}", flush=True)
    command.call("report", results, output=report, overwrite=overwrite)


def _train(folder: Path) -> None:
    from tfcap import drawings

    images, data, run = folder / "images", folder / "data", folder / "run"
    with tempfile.TemporaryDirectory() as drawn:
        table = images / drawings.write(Path(drawn)).name
        for path in filter(Path.is_file, Path(drawn).rglob("*")):
            _copy(path, images / path.relative_to(drawn))
    command.call("prepare", annotations=table, output=data, backbone="thumbnail")
    command.call("train", data=data, config="demo", run_dir=run)
    command.call(
        "evaluate", model=run, data=data, output=folder / "test", overwrite=_OVERWRITE.value
    )
    command.call("caption", *sorted((images / "test").iterdir())[::7], model=run)
    command.call("export", model=run, output=folder / "saved_model")


def _copy(source: Path, target: Path) -> None:
    """Leaves a file that is there, so the demo goes on with any edits to it."""
    if _OVERWRITE.value or not target.exists():
        with files.replacing(target) as scratch:
            shutil.copyfile(source, scratch)


def main(_: list[str]) -> None:
    folder = Path(_OUTPUT.value)
    with files.owning(folder, "demo"):
        (_train if _TRAIN.value else _caption)(folder)


if __name__ == "__main__":
    command.run(main)
