"""The rows of the benchmark. Each yields contests, whose first contestant the rest are held to."""

import dataclasses
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

import tfcap
from tfcap.bin import command
from tfcap.errors import TfcapError
from tfcap.readers.configs import read_config
from tfcap.readers.predictions import read_predictions
from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.storage import files
from tfcap.text.vocabulary import END, Vocabulary
from tfcap.text.words import split
from tools.benchmarks.contest import Contestant, Timing
from tools.benchmarks.inputs import Inputs
from tools.benchmarks.worker import CORES

_PAPER = {"width": 512, "layers": 6, "heads": 8, "feed_forward": 2048, "tokens": 8000}
_DECODER = _PAPER | {"places": 82, "beams": 4, "steps": 16}


@dataclasses.dataclass(frozen=True)
class Contest:
    """`judge` checks that the work was the same, and writes the notes."""

    work: str
    unit: str
    contestants: Sequence[Contestant]
    judge: Callable[[list[Timing]], None] = lambda timings: None


def decode(_: Inputs) -> Iterator[Contest]:
    def judge(timings: list[Timing]) -> None:
        for timing in timings:
            _require(set(timing.outputs) == {_DECODER["steps"]}, timing, "took other steps")

    # On AMD it picks oneDNN by itself, and only MKL has packed weights.
    mkl = {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"}
    for batch in (1, 32):
        work = {"shape": _DECODER, "batch": batch}
        ours = {
            "tfcap": {"labels": False, "precision": "auto"},
            "tfcap, int8": {"labels": False, "precision": "int8"},
            "tfcap, float32": {"labels": False, "precision": "float32"},
            "tfcap, three sources": {"labels": True, "precision": "auto"},
        }
        contestants = [Contestant(name, "ours.decode", work | own) for name, own in ours.items()]
        contestants += [
            Contestant(
                f"CTranslate2 {kind}",
                "peers_torch.ctranslate",
                work | {"compute_type": kind, "replicas": replicas},
                f"{replicas} × {CORES // replicas} threads{library}",
                variables,
            )
            for kind in ("float32", "int8")
            for replicas in sorted({1, min(batch, CORES)})
            for library, variables in {"": {}, ", packed MKL": mkl}.items()
        ]
        contestants += [
            Contestant("Transformers", "peers_torch.generate", work | {"dtype": dtype}, dtype)
            for dtype in ("float32", "bfloat16")
        ]
        yield Contest(f"batch of {batch}", "captions", contestants, judge)


def lstm(inputs: Inputs) -> Iterator[Contest]:
    run = inputs.run("flickr8k/show_and_tell_once")
    tokens = files.read_json(run / "vocabulary.json", Vocabulary).tokens

    def judge(timings: list[Timing]) -> None:
        *ours, peer = timings
        tops = [ids[: ids.index(END)] for top, _ in peer.outputs[0] for ids in top]
        ever = [
            _best_ever(*one) for _, steps in peer.outputs[0] for one in zip(*steps, strict=True)
        ]
        if lost := sum(a != b for a, b in zip(tops, ever, strict=True)):
            peer.note = f"finds and then drops the best caption of {lost}"
        for timing in ours:
            # tfcap goes on to make "a" and "an" suit the next word.
            same = sum(
                _without_an(split(text.lower())) == _without_an([tokens[id].lower() for id in ids])
                for text, ids in zip(timing.outputs[0], ever, strict=True)
            )
            _require(same == len(ever) or timing is not ours[0], timing, "wrote other captions")
            timing.note = f"{same:,} of {len(ever):,} captions the peer's best"

    # The peer's length penalty is another formula, so both go without.
    settings = {"beam_size": 3, "max_length": 20, "length_penalty": 0.0}
    for batch, count in ((1, 100), (128, 1000)):
        work = {"run": run, "features": inputs.features("inception_v3", count), "batch": batch}
        ours = work | {"settings": settings}
        peer = work | {"beams": settings["beam_size"], "max_length": settings["max_length"]}
        contestants = [
            Contestant("tfcap, float32", "ours.search", ours | {"precision": "float32"}),
            Contestant("tfcap", "ours.search", ours | {"precision": "auto"}),
            *(
                Contestant(
                    "tensorflow-addons",
                    "peers_addons.beam_search",
                    peer,
                    f"oneDNN {state}",
                    {"TF_ENABLE_ONEDNN_OPTS": value},
                )
                for state, value in {"on": "1", "off": "0"}.items()
            ),
        ]
        yield Contest(f"batch of {batch}", "captions", contestants, judge)


def backbone(inputs: Inputs) -> Iterator[Contest]:
    def judge(timings: list[Timing]) -> None:
        exact = next(one for one in timings if one.contestant.name == "ONNX Runtime float32")
        for timing in timings:
            a, b = (np.array(one.outputs[0]) for one in (timing, exact))
            cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
            timing.note = f"mean cosine {cosines.mean():.4f}"

    photos = {"photos": inputs.photos(64)}
    peer = photos | {"weights": DEFAULT_WEIGHTS["siglip"]}
    onnx = peer | {"folder": inputs.folder}
    contestants = [
        Contestant("tfcap", "ours.backbone", photos | {"precision": "auto"}),
        Contestant("tfcap, bfloat16", "ours.backbone", photos | {"precision": "bfloat16"}),
        Contestant("tfcap, float32", "ours.backbone", photos | {"precision": "float32"}),
        Contestant("PyTorch bfloat16", "peers_torch.siglip", peer | {"compiled": False}, "eager"),
        Contestant("PyTorch bfloat16", "peers_torch.siglip", peer | {"compiled": True}, "compiled"),
        Contestant("ONNX Runtime float32", "peers_torch.siglip_onnx", onnx | {"int8": False}),
        Contestant("ONNX Runtime int8", "peers_torch.siglip_onnx", onnx | {"int8": True}),
    ]
    yield Contest("JPEG files", "photos", contestants, judge)


def caption(inputs: Inputs) -> Iterator[Contest]:
    count, output = 1000, inputs.folder / "captions.csv"
    references = {Path(one.image or "").name: one.captions for one in inputs.test}

    def judge(timings: list[Timing]) -> None:
        ours = {Path(path).name: text for path, text in read_predictions(output).items()}
        theirs = {name: text for part in timings[1].outputs for name, text in part.items()}
        for timing, captions in zip(timings, (ours, theirs), strict=True):
            sample = [captions[name] for name in theirs], [references[name] for name in theirs]
            timing.note = f"CIDEr {tfcap.score(*sample).cider:.2f} on {len(theirs)} photos"
        timings[0].note += f", {tfcap.score(ours, references).cider:.2f} on all"

    ours = _command(
        "tfcap",
        "caption",
        inputs.photo_folder(count),
        "--model=starter",
        f"--output={output}",
        items=count,
    )
    sample = {"photos": inputs.photos(count), "sample": 24}
    peer = Contestant("SmolVLM-256M", "peers_torch.smolvlm", sample, "bfloat16, loading not timed")
    yield Contest(f"{count:,} photos to a CSV", "photos", [ours, peer], judge)


def train(inputs: Inputs) -> Iterator[Contest]:
    settings = ['model.sources=["image"]', "model.encoders.image.layers=0", "labels.mode=name"]
    settings += ["model.coverage=false", "model.gate=none"]
    config, batches = read_config("multi_encoder", settings), inputs.folder / "batches.npz"
    ours = {"records": inputs.records("siglip"), "settings": settings, "batches": batches}
    shape = msgspec.to_builtins(config.model) | {"tokens": config.text.subwords}

    def judge(timings: list[Timing]) -> None:
        for timing in timings:
            _require(bool(np.isfinite(timing.outputs).all()), timing, "diverged")

    contestants = [
        Contestant("tfcap", "ours.train", ours),
        Contestant("PyTorch bfloat16", "peers_torch.train", {"batches": batches, "shape": shape}),
    ]
    yield Contest(f"batches of {config.train.batch_size}", "captions", contestants, judge)


def score(inputs: Inputs) -> Iterator[Contest]:
    def judge(timings: list[Timing]) -> None:
        gap = np.abs(np.subtract(*(timing.outputs[0] for timing in timings))).max()
        _require(gap < 1e-9, timings[0], f"differs by {gap}")
        timings[0].note = f"values within {gap:.0e}"

    for images in (5_000, 50_000):
        work = {"corpus": inputs.corpus(images)}
        ours = Contestant("tfcap", "ours.score", work)
        peer = Contestant("pycocoevalcap", "peers_coco.score", work)
        yield Contest(f"{images:,} images", "images", [ours, peer], judge)


def start(inputs: Inputs) -> Iterator[Contest]:
    contestants = [
        Contestant("import tensorflow", "commands.python", {"arguments": ["-cimport tensorflow"]}),
        _command("caption, one photo", "caption", "--model=starter", *inputs.photos(1)),
        _command("--help", "--help"),
        _command("caption --help", "caption", "--help"),
        _command("a usage error", "train", "--run", status=command.FAILED),
    ]
    yield Contest("a cold process", "runs", contestants)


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
        command.call("export", output=folder / "export")
        for batch, count in ((1, 16), (64, 64)):
            work = {"photos": inputs.photos(count), "batch": batch}
            saved = work | {"folder": folder / "export/1"}
            contestants = [
                Contestant("Python", "ours.caption", work),
                Contestant("SavedModel", "ours.saved_model", saved, "float32"),
            ]
            yield Contest(f"caption, {batch} a call", "photos", contestants)
        for count in (1, 256):
            arguments = ("label", inputs.photo_folder(count), f"--output={folder / 'labels.csv'}")
            yield Contest(
                f"label, {count}", "photos", [_command("command", *arguments, items=count)]
            )
        for count in (10, 10_000):
            results, examples = folder / f"{count}.jsonl", (inputs.examples * 2)[:count]
            rows = ({"image": str(one.image), "caption": one.captions[0]} for one in examples)
            results.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            arguments = ("report", results, f"--output={folder / 'report.html'}")
            contestant = _command("command", *arguments, items=count)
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
            contestant = _command("command", "score", "--spo", *options, items=images)
            yield Contest(f"score --spo, {images:,}", "images", [contestant])


def peak(_: Inputs) -> Iterator[Contest]:
    contestants = [
        Contestant(precision, "ours.matrix_peak", {"precision": precision})
        for precision in ("bfloat16", "float32")
    ]
    yield Contest("matrix multiply", "operations", contestants)


ROWS = {
    row.__name__: row
    for row in (
        decode,
        lstm,
        backbone,
        caption,
        train,
        score,
        start,
        large,
        names,
        interfaces,
        peak,
    )
}


def _command(name: str, *arguments: object, items: int = 1, status: int = 0) -> Contestant:
    options = {"arguments": ["-m", "tfcap", *arguments], "items": items, "status": status}
    return Contestant(name, "commands.python", options)


def _best_ever(scores: list, ids: list, parents: list) -> list[int]:
    """Traces back the best caption that ended in any beam, from [T, K] of each.

    The peer's finished captions compete for beams with unfinished ones, and can be pushed out.
    """
    ended = np.where(np.equal(ids, END), scores, -np.inf)
    step, beam = np.unravel_index(ended.argmax(), ended.shape)
    words = []
    for before in reversed(range(step)):
        beam = parents[before + 1][beam]
        words.append(ids[before][beam])
    return words[::-1]


def _without_an(words: Sequence[str]) -> list[str]:
    return ["a" if word == "an" else word for word in words]


def _require(holds: bool, timing: Timing, fault: str) -> None:
    if not holds:
        raise TfcapError(f"{timing.contestant.name} {fault}, so the times cannot be compared.")
