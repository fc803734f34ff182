"""The store of verdicts, and the files in which a judge hands them in."""

import csv
from pathlib import Path

import filelock

from tfcap.errors import TfcapError
from tfcap.storage import files

RIGHT, PARTLY, WRONG = "right", "partly wrong", "wholly wrong"
_LETTERS = {"r": RIGHT, "p": PARTLY, "w": WRONG}

# A picture's key, and a caption of it.
Pair = tuple[str, str]


def read(store: Path) -> dict[Pair, str]:
    if not store.exists():
        return {}
    with store.open(encoding="utf-8", newline="") as file:
        return {(row["image"], row["caption"]): row["verdict"] for row in csv.DictReader(file)}


def add(store: Path, verdicts: dict[Pair, str]) -> None:
    """Stores them in place of any earlier verdict on the same picture and caption."""
    # Judges hand in at the same time.
    with filelock.FileLock(store.with_suffix(".lock")):
        merged = read(store) | verdicts
        with (
            files.replacing(store) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(("image", "caption", "verdict", "source"))
            writer.writerows((*pair, merged[pair], "model-labelled") for pair in sorted(merged))


def parse(path: Path, codes: dict[str, Pair]) -> dict[Pair, str]:
    """Reads lines of `code verdict`. What follows a # is a comment."""
    verdicts: dict[Pair, str] = {}
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        match line.partition("#")[0].lower().split():
            case []:
                pass
            case [code, letter] if code in codes and letter in _LETTERS:
                if verdicts.setdefault(codes[code], _LETTERS[letter]) != _LETTERS[letter]:
                    raise TfcapError(f"{path}, line {number}: {code} has two verdicts. Keep one.")
            case _:
                raise TfcapError(
                    f"{path}, line {number}: write a code from these sheets and then r, p or w, "
                    f"not '{line:.60}'."
                )
    return verdicts
