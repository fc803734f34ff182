"""Who does what in groups of photos: their captions' triples, counted."""

import dataclasses
import random
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import astuple

from tfcap.reports.brands import brands_of
from tfcap.schema.example import Triple
from tfcap.schema.results import Result
from tfcap.text import triples

# Parsing is the slowest step for each row, so past this many distinct captions it takes a sample.
MOST_CAPTIONS = 3000


@dataclasses.dataclass(frozen=True)
class Actions:
    """Photos by triple, among `read` of a group's `captioned` photos."""

    counts: Counter[Triple]
    read: int
    captioned: int


def count_actions(groups: Sequence[Sequence[Result]]) -> list[Actions]:
    """Returns each group's triples. Raises `TfcapError` if spaCy's model is missing."""
    captioned = [[result for result in group if result.caption] for group in groups]
    samples = captioned
    if len({result.caption for group in captioned for result in group}) > MOST_CAPTIONS:
        each = MOST_CAPTIONS // len(groups)
        samples = [random.Random(0).sample(group, min(each, len(group))) for group in captioned]
    names = {name for sample in samples for result in sample for name in _names(result)}
    captions = list(dict.fromkeys(result.caption or "" for sample in samples for result in sample))
    parsed = dict(zip(captions, triples.extract(captions, names) if captions else [], strict=True))
    found = []
    for sample, group in zip(samples, captioned, strict=True):
        counts = Counter(_respelt(parsed[result.caption or ""], result) for result in sample)
        del counts[Triple()]
        found.append(Actions(counts, len(sample), len(group)))
    return found


def _names(result: Result) -> list[str]:
    return [*(one.name for one in result.names), *brands_of(result)]


def _respelt(triple: Triple, result: Result) -> Triple:
    """Gives names their capitals back."""
    spelt = {" ".join(name.lower().split()): name for name in _names(result)}
    subject, predicate, object_ = astuple(triple)
    return Triple(spelt.get(subject, subject), predicate, spelt.get(object_, object_))
