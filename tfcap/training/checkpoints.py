"""Saving where training stands, so that the same command can go on from there."""

import fnmatch
import logging
import math
from typing import Any

import msgspec

from tfcap.runs import archives
from tfcap.storage import files, npz
from tfcap.storage.files import Location

_log = logging.getLogger(__name__)

# The older one stands in if the newer is damaged.
_KEPT = 2
_PATTERN = "step-*.npz"


class Validation(msgspec.Struct):
    """The model after `epoch` epochs. `best` marks those whose weights were kept at the time."""

    epoch: int
    step: int
    seconds: float
    metrics: dict[str, Any]
    best: bool

    def __post_init__(self) -> None:
        # The values are floats, but JSON stores one that is not finite as null.
        self.metrics = {key: math.nan if one is None else one for key, one in self.metrics.items()}


class Position(msgspec.Struct):
    """How far training has come.

    Attributes:
        epoch: Epochs finished.
        batch: Batches finished in the next epoch.
        step: Batches finished in all.
        images: Images seen in all.
        seconds: Time spent in all.
        skipped: How many of the latest steps in a row had no finite gradient.
    """

    epoch: int = 0
    batch: int = 0
    step: int = 0
    images: int = 0
    seconds: float = 0.0
    skipped: int = 0
    history: list[Validation] = []

    @property
    def best(self) -> Validation | None:
        return next((entry for entry in reversed(self.history) if entry.best), None)


def save(folder: Location, variables: archives.Variables, position: Position) -> None:
    newest = folder / f"step-{position.step:09d}.npz"
    archives.save(newest, variables, position)
    earlier = [path for path in _newest_first(folder) if path.name < newest.name]
    for path in earlier[_KEPT - 1 :]:
        path.unlink()


def restore(folder: Location, variables: archives.Variables) -> Position | None:
    """Loads the newest checkpoint that is whole, if any. One that cannot be read ends the job."""
    files.discard_partial(folder, _PATTERN)
    for path in _newest_first(folder):
        try:
            archive = archives.Archive.read(path, Position)
        except npz.DamagedError:
            _log.warning("%s is damaged, so training goes back to before it.", path)
            path.unlink()  # Or else the next save would keep it, in place of the whole one.
            continue
        archive.assign_to(variables)
        return archive.note
    return None


def _newest_first(folder: Location) -> list[Location]:
    # `glob` would take a folder that cannot be read for an empty one, and training would restart.
    paths = folder.iterdir() if folder.exists() else ()
    found = (path for path in paths if fnmatch.fnmatchcase(path.name, _PATTERN))
    return sorted(found, key=str, reverse=True)
