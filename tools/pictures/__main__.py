"""Measures any system's captions of pictures outside COCO.

python -m tools.pictures list   --split=val [--sets=objects,judged] [--sample=N]
python -m tools.pictures score  RESULTS... --split=val [--match --work_dir=DIR] [--json]
python -m tools.pictures sheets RESULTS... --split=val --sheets=DIR [--sets=coco --sample=N]
python -m tools.pictures store  VERDICTS.txt... --sheets=DIR
"""

import json
from pathlib import Path

from absl import flags

from tfcap.bin import command
from tfcap.compute import runtime, threads
from tfcap.errors import TfcapError, suggest
from tools.pictures import figures, sets, sheets, verdicts
from tools.pictures.systems import System

_STORE = Path(__file__).parents[2] / "experiments/pictures/verdicts.csv"
_SCORED = ("objects", "cartons", "nocaps", "judged", "coco")

_DATA_ROOT = flags.DEFINE_string("data_root", "../shared/data", "Where the data sets are.")
_SPLIT = flags.DEFINE_enum("split", "val", ("val", "test"), "Which half. `coco` is in both.")
_SETS = flags.DEFINE_list(
    "sets", None, f"Of {', '.join(sets.NAMES)}. Else {', '.join(_SCORED)}; for sheets, judged."
)
_SAMPLE = flags.DEFINE_integer(
    "sample", None, "Takes a fixed sample of each set but `judged`, to be judged too.", 1
)
_SHEETS = flags.DEFINE_string("sheets", None, "The folder of one round of contact sheets.")
_VERDICTS = flags.DEFINE_string("verdicts", str(_STORE), "The store of verdicts.")
_MATCH = flags.DEFINE_bool("match", False, "Adds SigLIP 2's mean cosine, which is slow.")
_WORK_DIR = flags.DEFINE_string("work_dir", None, "Where --match keeps its embeddings.")
_JSON = flags.DEFINE_bool("json", False, "Prints each figure as a line of JSON.")


def _folder(flag: flags.FlagHolder) -> Path:
    if not flag.value:
        raise TfcapError(f"This needs a folder as --{flag.name}.")
    return Path(flag.value)


def _sets(default: tuple[str, ...] = _SCORED) -> dict[str, list[sets.Picture]]:
    found = {}
    for name in _SETS.value or default:
        if name not in sets.NAMES:
            raise TfcapError(f"There is no set '{name}'. {suggest(name, sets.NAMES)}")
        found[name] = sets.read(Path(_DATA_ROOT.value).absolute(), name, _SPLIT.value)
        if _SAMPLE.value and name != "judged":
            found[name] = sets.sample(found[name], _SAMPLE.value)
    return found


def _pictures(default: tuple[str, ...] = _SCORED) -> list[sets.Picture]:
    return list(dict.fromkeys(one for own in _sets(default).values() for one in own))


def _systems(paths: list[Path], pictures: list[sets.Picture]) -> list[System]:
    systems = [System(path) for path in paths]
    for path, system in zip(paths, systems, strict=True):
        if not system.answers(pictures):
            raise TfcapError(
                f"{path} has no picture of these sets. Check --split, and that each 'image' ends "
                "in its folder and file name, as `list` prints them."
            )
    return systems


def _score(paths: list[Path]) -> None:
    systems, known, judge = _systems(paths, _pictures()), verdicts.read(Path(_VERDICTS.value)), None
    if _MATCH.value:
        threads.share_cores()
        runtime.start_tensorflow()
        from tools.pictures.match import Judge  # Only this needs TensorFlow.

        judge = Judge(_folder(_WORK_DIR), Path(_DATA_ROOT.value))
    for name, pictures in _sets().items():
        for system in systems:
            if not (answers := system.answers(pictures)):
                continue
            found = {}
            if name in ("objects", "cartons"):
                found["things named"] = figures.named(answers)
            if name in ("nocaps", "coco"):
                found["CIDEr"] = figures.cider(answers)
            if judge:
                found["SigLIP 2 match"] = figures.mean(judge.cosines(answers))
            found |= figures.review(answers)
            if name in ("judged", "wikipedia") or _SAMPLE.value:
                found |= figures.by_looking(answers, known)
            _show(name, system.name, f"{len(answers)} of {len(pictures)} pictures", found)


def _show(name: str, system: str, covered: str, found: dict[str, figures.Figure]) -> None:
    if not _JSON.value:
        print(f"{name}, {system}: {covered}")
    for title, one in found.items():
        if _JSON.value:
            print(json.dumps({"set": name, "system": system, "figure": title, **one._asdict()}))
        elif title == figures.UNJUDGED:
            print(f"  {title:28} {round(one.value * one.pictures)} of {one.pictures}")
        else:
            print(f"  {title:28} {one.value:.3f} [{one.low:.3f}, {one.high:.3f}] n={one.pictures}")


def _draw(paths: list[Path]) -> None:
    pictures = _pictures(("judged",))
    new = sheets.unjudged(pictures, _systems(paths, pictures), verdicts.read(Path(_VERDICTS.value)))
    for sheet in sheets.draw(new, _folder(_SHEETS)):
        print(sheet)
    command.tell(f"{sum(map(len, new.values()))} captions of {len(new)} pictures need a verdict.")


def _store(paths: list[Path]) -> None:
    codes, store = sheets.read_codes(_folder(_SHEETS)), Path(_VERDICTS.value)
    new = {pair: one for path in paths for pair, one in verdicts.parse(path, codes).items()}
    verdicts.add(store, new)
    known = verdicts.read(store)
    left = [code for code, pair in codes.items() if pair not in known]
    command.tell(f"Stored {len(new)} verdicts. {len(left)} codes have none: {' '.join(left):.200}")


def main(arguments: list[str]) -> None:
    jobs = {"score": _score, "sheets": _draw, "store": _store}
    match arguments:
        case ["list"]:
            print(*(one.path for one in _pictures()), sep="\n")
        case [job, *paths] if job in jobs and paths:
            jobs[job]([Path(path) for path in paths])
        case _:
            raise TfcapError("Give `list`, or `score`, `sheets` or `store` with files. See --help.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
