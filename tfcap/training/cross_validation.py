"""k-fold cross-validation over the train and val splits together. The test split stays out."""

import logging
import math
import statistics
from collections.abc import Sequence

from tfcap.config import Config
from tfcap.records import dataset
from tfcap.records.manifest import Records
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files
from tfcap.training import validation
from tfcap.training.checkpoints import Validation
from tfcap.training.setup import Options
from tfcap.training.trainer import train

_log = logging.getLogger(__name__)

SUMMARY = "cross_validation.json"


def cross_validate(
    config: Config, records: Sequence[Records], run_dir: files.Location, options: Options
) -> Validation:
    """Trains each fold in `run_dir/fold-N`, and makes the best one's model that of `run_dir`."""
    folds = config.train.folds
    results: dict[int, Validation] = {}
    with options.cluster.owning(run_dir, "folds"):
        for fold in range(folds):
            _log.info("Fold %d of %d", fold + 1, folds)
            folded = [dataset.fold(one, fold, folds) for one in records]
            try:
                results[fold] = train(config, folded, run_dir / f"fold-{fold + 1}", options)
            except validation.UnmeasuredError:
                if fold == folds - 1 and not results:
                    raise
                _log.warning("Fold %d is left out: its selection metric is not finite.", fold + 1)

        best = max(
            results,
            key=lambda i: validation.selection_score(config.train.select, results[i].metrics),
        )
        values = {
            key: [results[i].metrics[key] if i in results else math.nan for i in range(folds)]
            for key in results[best].metrics
            if all(key in one.metrics for one in results.values())
        }
        finite = {key: list(filter(math.isfinite, each)) for key, each in values.items()}
        mean = {key: statistics.fmean(each) for key, each in finite.items() if each}
        spread = {key: statistics.stdev(each) for key, each in finite.items() if len(each) > 1}
        summary = {
            "best_fold": best + 1,
            "mean": mean,
            "standard_deviation": spread,
            "folds": values,
        }
        if options.cluster.is_chief:
            files.write_json(run_dir / SUMMARY, summary)
            RunDirectory(run_dir / f"fold-{best + 1}").copy_model(RunDirectory(run_dir))
    _log.info("Mean of the folds: %s. Fold %d is kept.", validation.describe(mean), best + 1)
    return results[best]
