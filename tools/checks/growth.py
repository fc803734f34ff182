"""Measures how the memory and the time of prepare and caption grow with the number of photos.

  python -m tools.checks.growth --annotations=FILE [--backbone=siglip] [--model=RUN]

Each command runs in a child process on the first photos of the annotations. Without --model,
`caption` uses the starter. The time of the smallest job is mostly start-up, so the last column
gives the time of each photo that a job has more than the one before.
"""

import tempfile
from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.reports.annotations import write_annotations
from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tools.checks import usage

_ANNOTATIONS = flags.DEFINE_string("annotations", None, "Of enough photos.", required=True)
_BACKBONE = flags.DEFINE_enum("backbone", "siglip", list(DEFAULT_WEIGHTS), "For prepare.")
_MODEL = shared_flags.model()
_COUNTS = flags.DEFINE_list("counts", "80,800,8000", "The numbers of photos.")
_COMMANDS = flags.DEFINE_list("commands", "prepare,caption", "Those to measure.")


def main(_: list[str]) -> None:
    counts = sorted(set(map(int, _COUNTS.value)))
    examples = [one for one in read_annotations(Path(_ANNOTATIONS.value)).examples if one.image]
    if len(examples) < counts[-1]:
        raise TfcapError(f"The annotations have {len(examples):,} photos. Lower --counts.")

    def arguments(name: str, count: int, work: Path) -> list[str]:
        if name == "prepare":
            write_annotations(examples[:count], work / "table.csv")
            flagged = {"annotations": work / "table.csv", "backbone": _BACKBONE.value}
            return [name, f"--output={work}/records", *(f"--{k}={v}" for k, v in flagged.items())]
        for index, example in enumerate(examples[:count]):
            assert example.image
            (work / f"{index}{example.image.suffix}").symlink_to(example.image.resolve())
        model = [f"--model={_MODEL.value}"] if _MODEL.value else []
        return [name, str(work), f"--output={work}/results.csv", *model]

    lines = ["| Command | Photos | Peak MB | Growth | CPU s | CPU ms a further photo |"]
    lines.append("|---" * 6 + "|")
    for name in _COMMANDS.value:
        before = None
        for count in counts:
            with tempfile.TemporaryDirectory() as work:
                peak, seconds = usage.measure(arguments(name, count, Path(work)))
            growth = each = ""
            if before:
                growth = f"{peak / before[1] - 1:+.1%}"
                each = f"{1000 * (seconds - before[2]) / (count - before[0]):.1f}"
            lines.append(
                f"| `{name}` | {count:,} | {peak:,.0f} | {growth} | {seconds:.1f} | {each} |"
            )
            before = count, peak, seconds
    print(*lines, sep="\n")


if __name__ == "__main__":
    command.run(main)
