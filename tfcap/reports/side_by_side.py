"""The blind rating page of Zhao et al. 2019, section 4.3.

The page is the same, byte for byte, when the two files change places, so not even its source
can tell a rater which system is which.
"""

import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfcap import progress
from tfcap.errors import TfcapError, some
from tfcap.photos.ids import locate
from tfcap.readers.judgements import DIMENSIONS, FORMAT
from tfcap.readers.labels import Labels, read_labels
from tfcap.reports import pages
from tfcap.reports.pairs import Pair, key_of, read_pairs, study_of
from tfcap.reports.photos import Photos
from tfcap.storage.files import PathLike

_log = logging.getLogger(__name__)

SAMPLE = 200
_SIZE = 640


def write_rating_page(
    ours: PathLike,
    baseline: PathLike,
    output: PathLike,
    images: PathLike | None = None,
    *,
    labels: Sequence[PathLike] = (),
    sample: int = SAMPLE,
    seed: int = 0,
    overwrite: bool = False,
) -> int:
    """Writes the page, and returns how many photos it holds.

    Args:
        ours, baseline: Two systems' results for the same photos.
        output: The `.html` file.
        images: The photos' folder, if their paths start neither here nor beside the results.
        labels: Files of the entities to show, in place of the names in the two rows.
        sample: The most photos.
        seed: Decides which photos, in what order, and which caption is on the left.
        overwrite: Replaces even a page that is not as tfcap left it.
    """
    pages.check_page(page := Path(output), [ours, baseline, *labels], overwrite)
    pairs = read_pairs(Path(ours), Path(baseline))
    folder = Path(images) if images else None
    own = Photos(Path(ours), (pair.ours.image for pair in pairs), folder)
    other = Photos(Path(baseline), (pair.baseline.image for pair in pairs), folder)
    listed = read_labels(list(map(Path, labels))).among(map(_path, pairs)) if labels else None
    missing, last_ties = [], list[dict[str, object]]()

    def items() -> Iterator[dict[str, object]]:
        # Nobody is asked about equal captions. They are saved as ties with the next photo's votes.
        ties: list[dict[str, object]] = []
        for pair in sorted(pairs, key=lambda pair: key_of(seed, pair.key)):
            if pair.ours.caption == pair.baseline.caption:
                ties.append({"photo": pair.key, "left": pair.ours.caption})
            elif picture := (
                own.thumbnail(pair.ours.image, _SIZE) or other.thumbnail(pair.baseline.image, _SIZE)
            ):
                yield _item(pair, seed, listed) | {"picture": picture.url, "ties": ties}
                ties = []
            else:
                missing.append(pair.ours.image)
        last_ties.extend(ties)

    chosen = itertools.islice(items(), min(sample, len(pairs)))
    shown = list(progress.bar(chosen, "Photos", "photo", min(sample, len(pairs))))
    if not shown:
        raise TfcapError(
            f"Raters need the photos, and none of {ours} can be read: {some(missing, 3)}. "
            "Give their folder with --images."
        )
    if missing:
        _log.warning("Left out photos that cannot be read: %s.", some(missing, 3))
    study = study_of(pairs)
    data: dict[str, object] = {
        "format": FORMAT,
        "study": study,
        "page": key_of(study, seed),
        "items": shown,
    }
    data["lastTies"] = last_ties
    pages.write_page("rate", page, overwrite, title="Compare captions", data=data, asked=DIMENSIONS)
    return len(shown)


def _item(pair: Pair, seed: int, labels: Labels | None) -> dict[str, object]:
    left, right = sorted(pair.captions, key=lambda caption: key_of(seed, pair.key, caption))
    if labels:
        listed = labels.of(_path(pair))
        names = {(one.name, one.type) for one in (listed.entities if listed else ())}
    else:
        # Sorted and without their sources, which would tell whose they are.
        names = {(one.name, one.type) for one in [*pair.ours.names, *pair.baseline.names]}
    return {"photo": pair.key, "left": left, "right": right, "names": sorted(names)}


def _path(pair: Pair) -> Path:
    return locate(Path(), pair.ours.image)
