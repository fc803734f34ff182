"""Times tfcap and its peers in turn, on the same work and the same cores.

  python tools/benchmark.py --data_root=DATA --work_dir=DIR [--only=ROW]... [--json]

It prints each contestant's median rate, how many times as fast the first of its contest is, and
its peak memory. Peers get environments of their own in DIR, about 8 GB. It needs Linux, Java
and an idle machine.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absl import flags

from tfcap.bin import command
from tools.benchmarks import own_rows, rows, vlm_rows
from tools.benchmarks.contest import race
from tools.benchmarks.inputs import Inputs

_ROWS = {
    row.__name__: row
    for row in (
        *(vlm_rows.vlm, vlm_rows.caption),
        *(rows.backbone, rows.decode, rows.lstm, rows.train, rows.score),
        *(own_rows.start, own_rows.first_use, own_rows.large, own_rows.names),
        *(own_rows.interfaces, own_rows.peak),
    )
}

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_WORK_DIR = flags.DEFINE_string(
    "work_dir", None, "As for run_experiment.py, whose records and runs it shares.", required=True
)
_ONLY = flags.DEFINE_multi_enum("only", [], list(_ROWS), "A row to run; repeatable.")
_ROUNDS = flags.DEFINE_integer("rounds", 3, "How often each is timed.", lower_bound=1)
_JSON = flags.DEFINE_bool("json", False, "Prints JSON, with every round's rate.")


def _results(inputs: Inputs) -> Iterator[dict[str, Any]]:
    inputs.folder.mkdir(parents=True, exist_ok=True)
    for row in _ONLY.value or _ROWS:
        for contest in _ROWS[row](inputs):
            timings = race(contest.contestants, _ROUNDS.value, inputs.folder / "environments")
            contest.judge(timings)
            for timing in timings:
                yield {
                    "row": row,
                    "work": contest.work,
                    "contestant": timing.contestant.name,
                    "settings": timing.contestant.settings,
                    "unit": contest.unit,
                    "per_second": timing.rate,
                    "rounds": timing.rates,
                    "ratio": timings[0].rate / timing.rate,
                    "peak_bytes": timing.peak_bytes,
                    "note": timing.note,
                }


def _line(result: dict[str, Any]) -> str:
    def shown(rate: float) -> str:
        if result["unit"] == "runs":
            return f"{1 / rate:.2f}"
        rate /= 1e9 if result["unit"] == "operations" else 1
        return f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"

    unit = {"runs": "s", "operations": "GOP/s"}.get(result["unit"], f"{result['unit']}/s")
    ends = min(result["rounds"]), max(result["rounds"])
    cells = [
        f"`{result['row']}`, {result['work']}",
        result["contestant"],
        f"{shown(result['per_second'])} {unit}",
        "–".join(map(shown, sorted(ends, reverse=result["unit"] == "runs"))),
        f"{result['ratio']:.2f}",
        f"{result['peak_bytes'] / 1e9:.2f}",
        "; ".join(filter(None, [result["settings"], result["note"]])),
    ]
    return f"| {' | '.join(cells)} |"


def main(_: list[str]) -> None:
    results = _results(Inputs(Path(_DATA_ROOT.value).resolve(), Path(_WORK_DIR.value).resolve()))
    if _JSON.value:
        print(json.dumps(list(results), indent=1))
        return
    print(
        "| Work | Contestant | Median | Range | Ratio | Peak GB | Notes |",
        "|---" * 7 + "|",
        sep="\n",
    )
    for result in results:
        print(_line(result), flush=True)


if __name__ == "__main__":
    command.run(main)
