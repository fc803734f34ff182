"""The rows that hold SmolVLM, and the default that calls on it, to SmolVLM in other engines."""

import functools
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tfcap.bin import command
from tfcap.readers.predictions import read_predictions
from tools.benchmarks.contest import Contest, Contestant, Timing, command_of, dtypes
from tools.benchmarks.inputs import Inputs
from tools.pictures import figures, sets
from tools.pictures.systems import Answer

_BEAMS, _BATCH = 3, 16


def vlm(inputs: Inputs) -> Iterator[Contest]:
    coco = sets.read(inputs.data, "coco", "test")
    for batch, pictures in ((1, coco[:3]), (_BATCH, coco[:_BATCH])):
        work = {"photos": [one.path for one in pictures], "batch": batch}
        ours, searched = work | {"model": "smolvlm", "shared": batch > 1}, work | {"beams": _BEAMS}
        contestants = [
            Contestant("tfcap", "ours.caption", ours),
            *(
                Contestant(
                    f"Transformers {one}", "peers_torch.smolvlm_torch", searched | {"dtype": one}
                )
                for one in (dtypes()[-1], "int8")
            ),
            _openvino(inputs, searched),
        ]
        # It reads one picture at a time, whatever the batch.
        if batch == 1 and shutil.which("llama-server"):
            own = work | {"folder": inputs.folder}
            contestants += [Contestant("llama.cpp Q8_0", "peers_torch_llama.server", own, "greedy")]
        elif batch == 1:
            command.tell("llama.cpp is left out, since there is no llama-server on PATH.")
        yield Contest(f"batch of {batch}", "photos", contestants, _described)


def caption(inputs: Inputs) -> Iterator[Contest]:
    for name in ("coco", "objects"):
        pictures, output = sets.read(inputs.data, name, "test"), inputs.folder / f"{name}.csv"
        photos = [one.path for one in pictures]
        arguments = ("caption", *photos, f"--output={output}", "--overwrite")
        ours = command_of("tfcap", *arguments, items=len(photos))
        peer = _openvino(inputs, {"photos": photos[:_BATCH], "batch": _BATCH, "beams": 1})
        judge = functools.partial(_scored, pictures, output, name == "coco")
        yield Contest(f"{len(photos)} of `{name}` to a CSV", "photos", [ours, peer], judge)


def _openvino(inputs: Inputs, work: dict[str, object]) -> Contestant:
    own, settings = work | {"folder": inputs.folder}, "greedy" * (work["beams"] == 1)
    return Contestant("OpenVINO int8", "peers_openvino.smolvlm_int8", own, settings)


def _described(timings: list[Timing]) -> None:
    for timing in timings:
        captions = timing.outputs[0]
        words = np.mean([len(one.split()) for one in captions])
        timing.note = f"{words:.0f} words a caption; “{captions[0]}”"


def _scored(
    pictures: Sequence[sets.Picture], output: Path, by_cider: bool, timings: list[Timing]
) -> None:
    written = {Path(path).name: text for path, text in read_predictions(output).items()}
    answers = {one: Answer(written[one.path.name]) for one in pictures}
    if by_cider:
        timings[0].note = f"CIDEr {figures.cider(answers).value:.3f}"
    else:
        timings[0].note = f"{figures.named(answers).value:.1%} of things named"
    timings[1].note = f"{_BATCH} of them, loading not timed"
