"""Fits the starter's confidence to the verdicts on validation pictures, and sets the review limit.

  python -m tools.starter.calibrate --data_root=DATA [--model=RUN]

Only captions that have a verdict count, so judge the model's captions with tools.pictures first.
It rewrites the model's run.json, and changes no caption.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from absl import flags
from scipy import optimize, special

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime
from tfcap.errors import TfcapError
from tfcap.inference.loading import find_run
from tfcap.storage import files
from tools.pictures import sets, verdicts

if TYPE_CHECKING:
    from tfcap.captioning.model import Model

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_MODEL = shared_flags.model()
_STORE = Path(__file__).parents[2] / "experiments/pictures/verdicts.csv"
# Of everyday photos, for which a person should seldom be asked.
_REVIEWED = 0.12
_RIDGE = 1.0


def logistic(evidence: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """Returns the weights [E] for `evidence` [N, E], whose first column is all ones."""
    mean, spread = evidence[:, 1:].mean(0), evidence[:, 1:].std(0) + 1e-9
    table = np.c_[evidence[:, 0], (evidence[:, 1:] - mean) / spread]

    def loss(weights: np.ndarray) -> float:
        margins = np.where(sound, 1, -1) * (table @ weights)
        return np.logaddexp(0, -margins).sum() + _RIDGE / 2 * np.square(weights[1:]).sum()

    bias, *slopes = optimize.minimize(loss, np.zeros(table.shape[1])).x
    return np.r_[bias - slopes @ (mean / spread), slopes / spread]


def _described(model: "Model", pictures: list[sets.Picture]) -> tuple[list[str], np.ndarray]:
    from tfcap.captioning import generation, outputs
    from tfcap.inference import sources
    from tfcap.photos.given_images import each_image
    from tfcap.schema.backbones import BATCH_SIZE
    from tfcap.vision.photo import Photo

    assert model.backbone
    generate, rows = generation.generator(model, model.config.search), list[outputs.Row]()
    for start in range(0, len(pictures), BATCH_SIZE):
        given = each_image([one.path for one in pictures[start : start + BATCH_SIZE]])
        squares = np.stack([Photo.read(one, model.backbone.size).square for one in given])
        batch = sources.as_batch([sources.Hints()] * len(squares)) | {"pixels": squares}
        rows += outputs.rows(generate(batch))
    captions = [row["captions"][0].decode() for row in rows]
    return captions, np.array([row["evidence"] for row in rows], np.float64)


def main(_: list[str]) -> None:
    run, root = find_run(_MODEL.value), Path(_DATA_ROOT.value)
    runtime.start_tensorflow()
    from tfcap.runs.loading import load

    model, known = load(run, arithmetic.for_captioning("auto", False)), verdicts.read(_STORE)
    if not (checks := model.info.checks):
        raise TfcapError(f"{run.path} has no checker. Make it with tools.starter.package.")
    names = ("judged", "objects", "nocaps")
    pictures = [one for name in names for one in sets.read(root, name, "val")]
    captions, evidence = _described(model, pictures)
    given = np.array([known.get((p.key, c), "") for p, c in zip(pictures, captions, strict=True)])
    if not {verdicts.RIGHT, verdicts.WRONG} <= set(given):
        raise TfcapError("The model's captions need verdicts of both kinds. Judge more of them.")
    weights = logistic(evidence[given != ""], given[given != ""] != verdicts.WRONG)
    everyday = special.expit(_described(model, sets.read(root, "coco", "val"))[1] @ weights)
    checks = msgspec.structs.replace(
        checks,
        weights=dict(zip(checks.weights, weights.round(4).tolist(), strict=True)),
        review=round(float(np.quantile(everyday, _REVIEWED)), 2),
    )
    files.write_json(run.info, msgspec.structs.replace(model.info, checks=checks))
    command.tell(f"Fitted to {(given != '').sum()} verdicts: {checks}")


if __name__ == "__main__":
    command.run(main)
