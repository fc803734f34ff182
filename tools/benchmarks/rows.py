"""The rows that hold tfcap's parts to their peers."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from tfcap.compute import arithmetic
from tfcap.errors import TfcapError
from tfcap.readers.configs import read_config
from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.storage import files
from tfcap.text.vocabulary import END, Vocabulary
from tfcap.text.words import split
from tools.benchmarks.contest import Contest, Contestant, Timing, dtypes
from tools.benchmarks.inputs import Inputs
from tools.benchmarks.worker import CORES

_PAPER = {"width": 512, "layers": 6, "heads": 8, "feed_forward": 2048, "tokens": 8000}
_DECODER = _PAPER | {"places": 82, "beams": 4, "steps": 16}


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
            for dtype in dtypes()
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
    onnx = peer | {"folder": inputs.folder, "vnni": arithmetic.has_vnni()}
    calibrated = peer | {"folder": inputs.folder, "samples": inputs.photos(96)[64:]}
    torch = peer | {"dtype": dtypes()[-1]}
    contestants = [
        *(
            Contestant(f"tfcap, {one}", "ours.backbone", photos | {"precision": one})
            for one in ("int8", *dtypes())
        ),
        *(
            Contestant(
                f"PyTorch {dtypes()[-1]}", "peers_torch.siglip_torch", torch | {"compiled": on}, how
            )
            for how, on in {"eager": False, "compiled": True}.items()
        ),
        Contestant("ONNX Runtime float32", "peers_torch.siglip_onnx", onnx | {"int8": False}),
        Contestant("ONNX Runtime int8", "peers_torch.siglip_onnx", onnx | {"int8": True}),
        Contestant("OpenVINO int8", "peers_openvino.siglip_int8", calibrated),
    ]
    yield Contest("JPEG files", "photos", contestants, judge)


def train(inputs: Inputs) -> Iterator[Contest]:
    settings = ['model.sources=["image"]', "model.encoders.image.layers=0", "labels.mode=name"]
    settings += ["model.coverage=false", "model.gate=none"]
    config, batches = read_config("multi_encoder", settings), inputs.folder / "batches.npz"
    ours = {"records": inputs.records("siglip"), "settings": settings, "batches": batches}
    shape = msgspec.to_builtins(config.model) | {"tokens": config.text.subwords}
    peer = {"batches": batches, "shape": shape, "dtype": dtypes()[-1]}

    def judge(timings: list[Timing]) -> None:
        for timing in timings:
            _require(bool(np.isfinite(timing.outputs).all()), timing, "diverged")

    contestants = [
        Contestant("tfcap", "ours.train", ours),
        Contestant(f"PyTorch {peer['dtype']}", "peers_torch.train", peer),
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
