"""Fits a model's confidence to the verdicts on validation pictures.

  python -m tools.starter.calibrate --data_root=DATA --captions=FILE.jsonl [--model=smolvlm]

The first call writes the model's captions with their evidence. Judge those with tools.pictures, and
call it again. It then rewrites the starter's run.json, or SmolVLM's calibration.json. The starter's
review limit serves both, so fit that model first.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from absl import flags
from scipy import special

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime, threads
from tfcap.errors import TfcapError
from tfcap.inference.loading import run_behind
from tfcap.runs.smolvlm_files import CALIBRATION
from tfcap.schema.backbones import BATCH_SIZE, SMOLVLM
from tfcap.schema.run_info import Calibration
from tfcap.storage import files
from tfcap.tables.writing import write_rows
from tools.checks.logistic import logistic
from tools.pictures import sets, verdicts

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_CAPTIONS = flags.DEFINE_string("captions", None, "A .jsonl file.", required=True)
_SAMPLE = flags.DEFINE_integer("sample", None, "Of each set, to save time.", 1)
_MODEL = shared_flags.model("smolvlm or a packaged run, in place of the starter.")
_STORE = Path(__file__).parents[2] / "experiments/pictures/verdicts.csv"
# Of everyday photos, for which a person should seldom be asked.
_REVIEWED = 0.12


def _described(pictures: list[sets.Picture]) -> Iterator[dict[str, object]]:
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.captioning import generation, inputs, outputs
    from tfcap.inference import sources
    from tfcap.inference.second_look import SecondLook
    from tfcap.photos.given_images import each_image
    from tfcap.runs import loading, smolvlm
    from tfcap.vision.photo import Photo

    model = loading.load(
        run_behind(_MODEL.value), arithmetic.for_captioning("auto", rounds_backbone=True)
    )
    assert model.backbone
    generate, second = generation.generator(model, model.config.search), None
    if _MODEL.value == SMOLVLM:
        second = SecondLook(lambda: smolvlm.load(model, arithmetic.for_smolvlm("auto")), True)
    for start in range(0, len(pictures), BATCH_SIZE):
        own = pictures[start : start + BATCH_SIZE]
        photos = [Photo.read(one, model.backbone.size) for one in each_image(p.path for p in own)]
        batch = inputs.with_features(model, {"pixels": np.stack([one.square for one in photos])})
        batch |= sources.as_batch([sources.Hints()] * len(own))
        looked = second and second.rows(photos, batch)
        for picture, row in zip(own, looked or outputs.rows(generate(batch)), strict=True):
            caption, evidence = row["captions"][0].decode(), row["evidence"].tolist()
            yield {"image": picture.key, "caption": caption, "evidence": evidence}


def main(_: list[str]) -> None:
    run, root, table = run_behind(_MODEL.value), Path(_DATA_ROOT.value), Path(_CAPTIONS.value)
    info, careful = run.read_info(), _MODEL.value == SMOLVLM
    if not (checks := info.checks):
        raise TfcapError(f"{run.path} has no checker. Make it with tools.starter.package.")
    if not table.exists():
        names = ("judged", "objects", "nocaps", *([] if careful else ["coco"]))
        whole = (sets.read(root, name, "val") for name in names)
        pictures = [one for own in whole for one in sets.sample(own, _SAMPLE.value or len(own))]
        write_rows(_described(pictures), ["image", "caption", "evidence"], table)
        command.tell(f"Judge the captions in {table}, and run this again.")
        return
    rows, known = list(map(json.loads, table.read_text().splitlines())), verdicts.read(_STORE)
    evidence = np.array([row["evidence"] for row in rows])
    everyday = np.array([row["image"].startswith("coco/") for row in rows])
    given = np.array([known.get((row["image"], row["caption"]), "") for row in rows])
    if not {verdicts.RIGHT, verdicts.WRONG} <= set(given):
        raise TfcapError("The model's captions need verdicts of both kinds. Judge more of them.")
    judged = (given != "") & ~everyday
    found = logistic(evidence[judged], given[judged] != verdicts.WRONG)
    kinds = (files.read_json(CALIBRATION, Calibration) if careful else checks).weights
    weights = dict(zip(kinds, found.round(4).tolist(), strict=True))
    if careful:
        files.write_json(CALIBRATION, Calibration(weights, checks.review))
    else:
        review = np.quantile(special.expit(evidence[everyday] @ found), _REVIEWED)
        checks = msgspec.structs.replace(checks, weights=weights, review=round(float(review), 2))
        files.write_json(run.info, msgspec.structs.replace(info, checks=checks))
    command.tell(f"Fitted to {judged.sum()} verdicts: {weights}. Review below {checks.review}.")


if __name__ == "__main__":
    command.run(main)
