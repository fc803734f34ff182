"""Captioning a split with a trained model, and scoring it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tfcap import progress
from tfcap.captioning import generation, inputs
from tfcap.compute import arithmetic
from tfcap.errors import TfcapError
from tfcap.evaluation import measure, score
from tfcap.evaluation.coco_results import write_results
from tfcap.evaluation.predict import predict
from tfcap.metrics.scores import Scores
from tfcap.metrics.spo import BEAMS
from tfcap.records import dataset
from tfcap.records.batches import in_order
from tfcap.records.manifest import Records
from tfcap.reports.deviations import plot_deviations
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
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


def check_output(output: files.Location, read: Sequence[Path], overwrite: bool) -> None:
    """Refuses a folder in which the results would replace an input, or a file with edits."""
    files.require_own(output, "evaluate")
    for path in (output / name for name in (PREDICTIONS, METRICS, DEVIATIONS)):
        if isinstance(path, Path):
            files.refuse_input(path, read)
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
    plan, cached = arithmetic.for_evaluation(options.precision), records.manifest.features
    model = load(run, plan, options.backbone_weights, with_backbone=not cached)
    records.require(model.backbone_id, model.config.model.grid)
    search = generation.adjusted(model.config.search, options.beam_size)
    generate = generation.generator(model, search, keep=min(BEAMS, search.beam_size))
    boosts = inputs.boosts(model.config.model.coverage, options.object_boost, options.entity_boost)
    brands = [*model.vocabulary.brands, *options.scoring.brands]

    with files.owning(output, "evaluate"), dataset.naming_damage(records):
        batches = (batch | boosts for batch in in_order(records, options.split, model.fields))
        predictions = predict(model, generate, batches)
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
