"""Table 3 of Zhao et al. 2019: how much raters prefer one system's captions to a baseline's."""

import dataclasses
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from tfcap.errors import TfcapError, some
from tfcap.metrics import metric, significance
from tfcap.photos.ids import image_ids
from tfcap.readers.judgements import DIMENSIONS, Judgement, read_judgements
from tfcap.reports import pages
from tfcap.reports.pairs import Pair, read_pairs, study_of
from tfcap.storage.files import PathLike

LEVELS = (-1.0, -0.5, 0.0, 0.5, 1.0)
_RESAMPLES = 2000
# Below this, resampling gives intervals that are far too narrow.
_FEWEST_PHOTOS = 10


@dataclasses.dataclass(frozen=True)
class Preference:
    """One dimension, from -1 (the baseline is much better) to +1 (ours is).

    Attributes:
        mean: Over photos, of each photo's mean over its raters.
        interval: At 95%, from resampling photos. None where they are too few.
        votes: How many there are at each of `LEVELS`.
    """

    mean: float
    interval: significance.Interval | None
    photos: int
    votes: list[int]

    @property
    def span(self) -> str:
        return "{:+.2%} to {:+.2%}".format(*self.interval) if self.interval else "too few photos"


@dataclasses.dataclass(frozen=True)
class Preferences:
    """The table. `print` shows it."""

    ours: str
    baseline: str
    raters: int
    dimensions: dict[str, Preference]

    def __str__(self) -> str:
        row = "{:<15}  {:>8}  {:>20}  {:>6}  {:>6}".format
        lines = [
            f"{self.ours} against {self.baseline}, by {pages.counted(self.raters, 'rater')}",
            row("", "gain", "95% interval", "photos", "votes"),
        ]
        for name, one in self.dimensions.items():
            lines.append(row(name, f"{one.mean:+.2%}", one.span, one.photos, sum(one.votes)))
        return "\n".join(lines)


def write_preferences(
    ours: PathLike,
    baseline: PathLike,
    ratings: Sequence[PathLike],
    output: PathLike,
    *,
    overwrite: bool = False,
) -> Preferences:
    """Writes the table as a page, from the results that were rated and the raters' saved files."""
    pages.check_page(page := Path(output), [ours, baseline, *ratings], overwrite)
    systems = [Path(ours), Path(baseline)]
    pairs = read_pairs(*systems)
    by_key, study = {pair.key: pair for pair in pairs}, study_of(pairs)
    scores: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in DIMENSIONS}
    newest: dict[tuple[str, str], Judgement] = {}
    read = [(path, read_judgements(path)) for path in map(Path, ratings)]
    for path, saved in sorted(read, key=lambda one: one[1].saved):
        if saved.study != study:
            raise TfcapError(
                f"{path} rates other results than {ours} and {baseline}. "
                "Give the two files from which its rating page was made, unchanged."
            )
        for number, judged in enumerate(saved.ratings, 1):
            pair = by_key.get(judged.photo)
            if pair is None or judged.left not in pair.captions:
                raise TfcapError(
                    f"{path}, rating {number}: its photo or caption is not in the results. "
                    "Save the ratings from the page again."
                )
            newest[saved.rater, judged.photo] = judged
    for judged in newest.values():
        for name, vote in judged.votes.items():
            scores[name][judged.photo].append(_score(vote, judged, by_key[judged.photo]))
    dimensions = {name: _preference(by_photo) for name, by_photo in scores.items() if by_photo}
    if not dimensions:
        raise TfcapError(
            f"There are no votes in {some(ratings)}. Rate some photos, and save again."
        )
    own, other = image_ids(systems, systems[0].absolute().parent.parent)
    table = Preferences(own, other, len({rater for rater, _ in newest}), dimensions)
    pages.write_page(
        "preferences", page, overwrite, title="Side-by-side ratings", table=table, levels=LEVELS
    )
    return table


def _score(vote: int, judged: Judgement, pair: Pair) -> float:
    """Turns a vote for the right side into one for our system. Equal captions have no sides."""
    if pair.ours.caption == pair.baseline.caption:
        return 0.0
    return (-vote if judged.left == pair.ours.caption else vote) / 2


def _preference(by_photo: Mapping[str, Sequence[float]]) -> Preference:
    # In a fixed order, so that the interval does not depend on the order of the files.
    means = np.array([statistics.fmean(by_photo[photo]) for photo in sorted(by_photo)])
    totals = significance.bootstrap_totals(metric.with_count(means), _RESAMPLES, seed=0)
    interval = significance.interval(metric.mean(totals)) if len(means) >= _FEWEST_PHOTOS else None
    counts = Counter(score for scores in by_photo.values() for score in scores)
    return Preference(float(means.mean()), interval, len(means), [counts[one] for one in LEVELS])
