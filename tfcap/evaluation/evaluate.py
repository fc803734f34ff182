"""Captioning a split with a trained model, and scoring it."""

import dataclasses
import re
from pathlib import Path

from tfcap import files, progress
from tfcap.errors import TfcapError
from tfcap.evaluation.predict import in_order, predict
from tfcap.evaluation.score import score_pairs
from tfcap.example import Split
from tfcap.metrics.scores import Scores
from tfcap.models.captioning import Captioning
from tfcap.readers.configs import read_config
from tfcap.readers.predictions import read_predictions
from tfcap.records import dataset
from tfcap.records.manifest import Records
from tfcap.run_directory import RunDirectory

METRICS = "metrics.json"
PREDICTIONS = "predictions.json"


@dataclasses.dataclass(frozen=True)
class Options:
    """The fields are `tfcap evaluate`'s flags."""

    split: Split = "test"
    beam_size: int | None = None
    baseline: Path | None = None
    meteor: bool = False
    spice: bool = False
    backbone_weights: str | None = None
    precision: str = "auto"


def evaluate(run: RunDirectory, records: Records, output: Path, options: Options) -> Scores:
    """Writes predictions.json and metrics.json to `output`, and returns the scores."""
    images = records.contents(options.split).images
    if not images:
        raise TfcapError(f"{records.folder} has no {options.split} images. Choose another --split.")
    if records.manifest.features and read_config(run.config).backbone.tune:
        raise TfcapError(
            f"{run.path} has tuned its backbone, so the features in {records.folder} are not its "
            "own. Prepare the data in a new folder with --store=images."
        )
    records.require(run.read_info().backbone)
    if options.baseline and options.baseline.resolve() == (output / PREDICTIONS).resolve():
        raise TfcapError(f"The results would replace {options.baseline}. Choose another --output.")
    baseline = options.baseline and read_predictions(options.baseline)
    captioning = Captioning.load(
        run,
        with_backbone=not records.manifest.features,
        backbone_weights=options.backbone_weights,
        precision=options.precision,
    )
    generate = captioning.generator(captioning.search(options.beam_size))
    with files.owning(output, "evaluate"), dataset.naming_damage(records):
        predictions = predict(generate, in_order(captioning, records, options.split))
        pairs = [
            (prediction.example, prediction.captions[0])
            for prediction in progress.bar(predictions, "Captioning", "photo", images)
        ]
        (output / METRICS).unlink(missing_ok=True)  # It would describe other predictions.
        results = [{"image_id": _coco_id(one.id), "caption": caption} for one, caption in pairs]
        files.write_json(output / PREDICTIONS, results)
        scores = score_pairs(pairs, baseline, meteor=options.meteor, spice=options.spice)
        files.write_json(output / METRICS, scores.as_dict())
    return scores


def _coco_id(id: str) -> int | str:
    """The COCO toolkit matches ids by type, and its own are integers."""
    return int(id) if re.fullmatch("0|[1-9][0-9]{0,14}", id) else id
