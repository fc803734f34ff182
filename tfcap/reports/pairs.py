"""Two systems' captions, paired by photo."""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.photos.ids import check_distinct, locate
from tfcap.photos.matching import Listing, Place
from tfcap.readers.results import read_results
from tfcap.schema.results import Result
from tfcap.storage.files import digest

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Pair:
    """One photo's two rows. Nothing derived from them depends on which is whose."""

    ours: Result
    baseline: Result

    @property
    def captions(self) -> list[str]:
        return sorted([self.ours.caption or "", self.baseline.caption or ""])

    @property
    def key(self) -> str:
        return key_of(sorted([self.ours.image, self.baseline.image]), self.captions)


def key_of(*values: object) -> str:
    """Returns a short hash of the values."""
    return digest(json.dumps(values).encode())


def study_of(pairs: Sequence[Pair]) -> str:
    """Names two sets of results, whatever their order and file format."""
    return key_of(sorted(pair.key for pair in pairs))


def read_pairs(ours: Path, baseline: Path) -> list[Pair]:
    """Returns the photos that have a caption in both files, matched by their paths' endings."""
    own, other = _by_photo(ours), _by_photo(baseline)
    listing = Listing([(Place.of(photo, Path()), row) for photo, row in other.items()])
    rows = zip(own.values(), listing.each(list(own)), strict=True)
    matched = (Pair(row, theirs) for row, theirs in rows if theirs)
    pairs = [pair for pair in matched if all(pair.captions)]
    if not pairs:
        raise TfcapError(
            f"No photo has a caption in both {ours} and {baseline}; they start with "
            f"{next(iter(own))} and {next(iter(other))}. Caption the same photos with both "
            "systems, in folders of the same name."
        )
    if all(pair.ours.caption == pair.baseline.caption for pair in pairs):
        raise TfcapError(
            f"{ours} and {baseline} have the same captions. Give two systems' results."
        )
    if len(pairs) < max(len(own), len(other)):
        counts = (
            f"{len(pairs):,} of the {len(own):,} in {ours} and the {len(other):,} in {baseline}"
        )
        _log.warning("Only photos with a caption in both files are compared: %s.", counts)
    return pairs


def _by_photo(path: Path) -> dict[Path, Result]:
    rows = read_results(path)
    photos = [locate(Path(), row.image) for row in rows]
    check_distinct(list(map(str, photos)), path)
    return dict(zip(photos, rows, strict=True))
