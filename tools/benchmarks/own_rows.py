"""The rows that hold tfcap's interfaces, and its work on other inputs, to one another."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tfcap.bin import command
from tools.benchmarks.contest import Contest, Contestant, command_of, dtypes
from tools.benchmarks.inputs import Inputs


def start(inputs: Inputs) -> Iterator[Contest]:
    contestants = [
        Contestant("import tensorflow", "commands.python", {"arguments": ["-cimport tensorflow"]}),
        command_of("caption, one photo", "caption", "--model=starter", *inputs.photos(1)),
        command_of("--help", "--help"),
        command_of("caption --help", "caption", "--help"),
        command_of("a usage error", "train", "--run", status=command.FAILED),
    ]
    yield Contest("a cold process", "runs", contestants)


def first_use(inputs: Inputs) -> Iterator[Contest]:
    """Each run has an empty cache of prompts."""
    with tempfile.TemporaryDirectory() as name:
        label = ["-m", "tfcap", "label", inputs.photo_folder(1), f"--output={name}/labels.csv"]
        lists = {"label, one photo": [], "with 3,000 brands": [f"--brands={inputs.brands(3000)}"]}
        contestants = [
            Contestant(title, "commands.uncached", {"arguments": label + own})
            for title, own in lists.items()
        ]
        yield Contest("an empty cache", "runs", contestants)


def large(inputs: Inputs) -> Iterator[Contest]:
    sizes = {"224 pixels a side": inputs.photos(64), "12 megapixels": inputs.large_photos(64)}
    contestants = [
        Contestant(name, "ours.caption", {"photos": photos, "batch": len(photos)})
        for name, photos in sizes.items()
    ]
    yield Contest("JPEG files to captions", "photos", contestants)


def names(inputs: Inputs) -> Iterator[Contest]:
    work = {"run": "starter", "features": inputs.features("siglip", 128), "batch": 16}
    work |= {"precision": "auto", "settings": {}}
    given = ["PERSON:Grace Hopper", "PLACE:Oslo", "BRAND:Yamaha"]
    contestants = [
        Contestant(name, "ours.search", work | {"entities": given[:count]})
        for name, count in {"no name": 0, "one name": 1, "three names": 3}.items()
    ]
    yield Contest("the starter's search", "captions", contestants)


def interfaces(inputs: Inputs) -> Iterator[Contest]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dtype = dtypes()[-1]
        command.call("export", output=folder / "export", precision=dtype)
        python = {"photos": inputs.photos(64), "shared": False}
        contestants = [
            Contestant("64 a call", "ours.caption", python | {"batch": 64}),
            Contestant(
                "1 a call", "ours.caption", python | {"batch": 1, "photos": inputs.photos(16)}
            ),
        ]
        yield Contest("Python with no environment variable", "photos", contestants)
        for batch, count in ((1, 16), (64, 64)):
            work = {"photos": inputs.photos(count), "batch": batch}
            saved, onednn = work | {"folder": folder / "export/1"}, {"TF_ENABLE_ONEDNN_OPTS": "1"}
            contestants = [
                Contestant("Python", "ours.caption", work | {"shared": batch > 1}),
                Contestant("SavedModel", "ours.saved_model", saved, f"{dtype}, oneDNN on", onednn),
            ]
            yield Contest(f"caption, {batch} a call", "photos", contestants)
        for count in (1, 128):
            arguments = ("label", inputs.photo_folder(count), f"--output={folder / 'labels.csv'}")
            yield Contest(
                f"label, {count}", "photos", [command_of("command", *arguments, items=count)]
            )
        for count in (10, 10_000):
            results, examples = folder / f"{count}.jsonl", (inputs.examples * 2)[:count]
            rows = ({"image": str(one.image), "caption": one.captions[0]} for one in examples)
            results.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            arguments = ("report", results, f"--output={folder / 'report.html'}")
            contestant = command_of("command", *arguments, items=count)
            yield Contest(f"report, {count:,}", "photos", [contestant])
        for images in (10, 500):
            both = zip(
                ("predictions", "references"),
                json.loads(inputs.corpus(images).read_bytes()),
                strict=True,
            )
            options = []
            for flag, captions in both:
                (folder / f"{flag}.json").write_text(json.dumps(dict(enumerate(captions))))
                options.append(f"--{flag}={folder / flag}.json")
            contestant = command_of("command", "score", "--spo", *options, items=images)
            yield Contest(f"score --spo, {images:,}", "images", [contestant])


def peak(_: Inputs) -> Iterator[Contest]:
    contestants = [
        Contestant(precision, "ours.matrix_peak", {"precision": precision})
        for precision in reversed(dtypes())
    ]
    yield Contest("matrix multiply", "operations", contestants)
