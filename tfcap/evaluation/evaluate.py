"""Captioning a split with a trained model, and scoring it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tfcap import progress
from tfcap.captioning import generation
from tfcap.captioning.model import Captioning
from tfcap.errors import TfcapError
from tfcap.evaluation import measure, score
from tfcap.evaluation.coco_results import write_results
from tfcap.evaluation.predict import in_order, predict
from tfcap.metrics.scores import Scores
from tfcap.metrics.spo import BEAMS
from tfcap.records import dataset
from tfcap.records.manifest import Records
from tfcap.reports.deviations import plot_deviations
from tfcap.runs.directory import RunDirectory
from tfcap.schema.example import Split
from tfcap.storage import edits, files

DEVIATIONS = "rating_deviations.png"
METRICS = "metrics.json"
PREDICTIONS = "predictions.json"


@dataclasses.dataclass(frozen=True)
class Options:
    """The fields are `tfcap evaluate`'s flags."""

    split: Split = "test"
    beam_size: int | None = None
    object_boost: float = 1.0
    entity_boost: float = 1.0
    baseline: Path | None = None
    scoring: measure.Options = dataclasses.field(default_factory=measure.Options)
    backbone_weights: str | None = None
    precision: str = "auto"
    overwrite: bool = False


def check_output(output: files.Location, inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuses a folder in which the results would replace an input, or a file with edits."""
    files.require_own(output, "evaluate")
    for path in (output / name for name in (PREDICTIONS, METRICS, DEVIATIONS)):
        if isinstance(path, Path):
            files.refuse_input(path, inputs)
        edits.check(path, overwrite)


def evaluate(
    run: RunDirectory, records: Records, output: files.Location, options: Options
) -> Scores:
    """Writes the predictions, the metrics and any plot to `output`, and returns the scores."""
    images = records.contents(options.split).images
    if not images:
        raise TfcapError(f"{records.folder} has no {options.split} images. Choose another --split.")
    overwrite = options.overwrite
    check_output(output, [options.baseline] if options.baseline else [], overwrite)
    # A mistake in it should not wait for the captioning.
    baseline = score.System.read(options.baseline) if options.baseline else None
    captioning = Captioning.load(
        run,
        with_backbone=not records.manifest.features,
        backbone_weights=options.backbone_weights,
        precision=options.precision,
    )
    captioning.freeze("float32")  # As in validation, and the same on every machine.
    records.require(captioning.backbone_id, captioning.config.model.grid)
    search = captioning.search(options.beam_size)
    generate = generation.generator(captioning, search, keep=min(BEAMS, search.beam_size))
    boosts = captioning.boosts(options.object_boost, options.entity_boost)
    brands = [*captioning.vocabulary.brands, *options.scoring.brands]

    with files.owning(output, "evaluate"), dataset.naming_damage(records):
        batches = (batch | boosts for batch in in_order(captioning, records, options.split))
        predictions = predict(captioning, generate, batches)
        pairs = measure.spooled(
            (one.example, one.output)
            for one in progress.bar(predictions, "Captioning", "photo", images)
        )
        for stale in (METRICS, DEVIATIONS):  # They would describe other predictions.
            edits.discard(output / stale, overwrite)
        write_results(output / PREDICTIONS, pairs, overwrite)
        scoring = dataclasses.replace(options.scoring, brands=brands)
        scores = score.score_pairs(pairs, scoring, baseline)
        examples, outputs = measure.sides(pairs)
        histograms = {
            agreement.name: agreement.deviations(ratings)
            for agreement, (ratings,) in measure.rated(examples, [outputs])
        }
        if histograms:
            plot_deviations(histograms, output / DEVIATIONS, overwrite)
        with edits.replacing(output / METRICS, overwrite) as scratch:
            scratch.write_bytes(files.as_json(scores.as_dict()))
    return scores
