"""Measures coverage and CIDEr over a range of boosts, and draws them.

  python -m tools.experiments.plot_boosts --curve=TITLE:KNOB:RUN:DATA... --output=boosts.png
      [--split=test]

KNOB is `object` or `entity`. Each boost is compared with a boost of 1 by a paired test, and the
figures are printed as a table.
"""

import tempfile
from pathlib import Path

from absl import flags
from matplotlib.figure import Figure

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.metrics.scores import Scores
from tfcap.records.manifest import Records
from tfcap.runs.directory import RunDirectory
from tfcap.schema.example import SPLITS

_CURVES = flags.DEFINE_multi_string("curve", None, "TITLE:KNOB:RUN:DATA", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "The picture to write.", required=True)
_SPLIT: flags.FlagHolder = flags.DEFINE_enum("split", "test", SPLITS, "Which images to caption.")
_BOOSTS = flags.DEFINE_list("boosts", "0.5,0.75,1.25,1.5,1.75,2", "Beside 1.")


def _sweep(knob: str, run: str, data: str) -> dict[float, Scores]:
    from tfcap.evaluation.evaluate import PREDICTIONS, Options, evaluate

    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        for boost in (1.0, *map(float, _BOOSTS.value)):
            options = Options(
                _SPLIT.value,
                object_boost=boost if knob == "object" else 1.0,
                entity_boost=boost if knob == "entity" else 1.0,
                baseline=None if boost == 1 else Path(scratch, "1.0", PREDICTIONS),
            )
            output = Path(scratch, str(boost))
            scores[boost] = evaluate(RunDirectory.trained(run), Records.open(data), output, options)
    return dict(sorted(scores.items()))


def _cell(scores: Scores, key: str) -> str:
    if not (change := scores.comparisons.get(key)) or not change.interval:
        return f"{scores.values[key]:.3f}"
    low, high = (one / change.baseline for one in change.interval)
    gain = change.difference / change.baseline
    return f"{scores.values[key]:.3f}, {gain:+.0%} ({low:+.0%} to {high:+.0%})"


def main(_: list[str]) -> None:
    runtime.start_tensorflow()
    figure = Figure((4.2 * len(_CURVES.value), 5), layout="constrained")
    columns = figure.subplots(2, len(_CURVES.value), sharex=True, squeeze=False).T
    for curve, column in zip(_CURVES.value, columns, strict=True):
        title, knob, run, data = curve.split(":")
        sweep, keys = _sweep(knob, run, data), (f"{knob}_coverage", "cider")
        for axes, key, label in zip(
            column, keys, (f"{knob.title()} coverage", "CIDEr"), strict=True
        ):
            axes.plot(list(sweep), [one.values[key] for one in sweep.values()], "o-")
            bounds = zip(*(one.intervals[key] for one in sweep.values()), strict=True)
            axes.fill_between(list(sweep), *bounds, alpha=0.2)
            axes.set_ylabel(label)
            axes.grid(alpha=0.3)
        column[0].set_title(title)
        column[1].set_xlabel(f"{knob.title()} boost")
        print(f"\n{title}\n\n| Boost | Coverage | CIDEr |\n|---|---|---|")
        for boost, scores in sweep.items():
            print(f"| {boost:g} | {' | '.join(_cell(scores, key) for key in keys)} |", flush=True)
    figure.savefig(_OUTPUT.value, dpi=100)


if __name__ == "__main__":
    command.run(main)
