"""One experiment's metrics over several seeds, and its difference from another's."""

import json
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from scipy import stats

from tfcap.metrics.scores import align, title

Runs = Sequence[Mapping[str, float]]


def read(path: Path) -> dict[str, float]:
    """Returns the values in a metrics.json, without their intervals."""
    found = json.loads(path.read_bytes())
    bounds = {f"{key}_{end}" for key in found for end in ("low", "high")}
    return {key: one for key, one in found.items() if key not in {*bounds, "images", "signature"}}


def summary(runs: Runs) -> dict[str, dict]:
    """For each metric that all runs have: its values, their mean and standard deviation."""
    values = {key: [one[key] for one in runs] for key in runs[0] if all(key in r for r in runs)}
    return {
        key: {"mean": statistics.fmean(own), "deviation": statistics.stdev(own), "seeds": own}
        for key, own in values.items()
    }


def table(by_name: Mapping[str, Runs]) -> str:
    """Lays out one experiment, or two with Welch's test of the second against the first."""
    summaries = list(map(summary, by_name.values()))
    rows = [["Metric", *by_name, "Difference", "95% interval", "p"]]
    for key in (key for key in summaries[0] if all(key in one for one in summaries)):
        cells = [f"{one[key]['mean']:.3f} ± {one[key]['deviation']:.3f}" for one in summaries]
        rows.append([title(key), *cells, *_compared(*(one[key] for one in summaries))])
    note = "Mean ± standard deviation over seeds. It allows for the seed, and not for the images."
    return f"{align(rows)}\n\n{note}"


def _compared(first: dict, second: dict | None = None) -> list[str]:
    if second is None:
        return ["", "", ""]
    difference = f"{second['mean'] - first['mean']:+.3f}"
    if not (first["deviation"] or second["deviation"]):
        return [difference, "", ""]
    test = stats.ttest_ind(second["seeds"], first["seeds"], equal_var=False)
    low, high = test.confidence_interval()
    return [difference, f"[{low:+.3f}, {high:+.3f}]", f"{max(test.pvalue, 0.001):.3f}"]
