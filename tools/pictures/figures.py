"""The figures of one system on one set, each with its 95% interval."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

import tfcap
from tfcap.metrics import metric, significance
from tools.pictures.sets import Picture
from tools.pictures.systems import Answer
from tools.pictures.verdicts import PARTLY, RIGHT, WRONG, Pair

UNJUDGED = "lack a verdict"
_RESAMPLES = 1000
# Endings in the singular and the plural.
_PLURALS = (
    *(("", "s"), ("", "es"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("us", "i")),
    *(("man", "men"), ("ouse", "ice"), ("oose", "eese"), ("ox", "oxen")),
)

Answers = Mapping[Picture, Answer]


class Figure(NamedTuple):
    """A value, its interval, and how many pictures it was taken over."""

    value: float
    low: float
    high: float
    pictures: int


def share(hits: Sequence[bool]) -> Figure:
    return Figure(sum(hits) / len(hits), *significance.wilson(sum(hits), len(hits)), len(hits))


def mean(values: np.ndarray) -> Figure:
    totals = significance.bootstrap_totals(metric.with_count(values), _RESAMPLES, 0)
    return _figure(values.mean(), significance.interval(metric.mean(totals)), len(values))


def auc(high: Sequence[float], low: Sequence[float]) -> Figure:
    """The chance that one of `high` is above one of `low`. A tie counts half."""
    wins = (np.sign(np.subtract.outer(high, low)) + 1) / 2
    rows, columns = (
        significance.bootstrap_totals(np.eye(size), _RESAMPLES, seed)
        for seed, size in enumerate(wins.shape)
    )
    drawn = (rows @ wins * columns).sum(1) / wins.size
    return _figure(wins.mean(), significance.interval(drawn), sum(wins.shape))


def names_thing(caption: str, true_names: Sequence[str]) -> bool:
    """Whether the caption holds the last word of one of the names, singular or plural."""
    lasts = (_words(name)[-1] for name in true_names)
    return any(not _forms(last).isdisjoint(_words(caption)) for last in lasts)


def named(answers: Answers) -> Figure:
    return share([names_thing(one.caption, picture.truths) for picture, one in answers.items()])


def cider(answers: Answers) -> Figure:
    scores = tfcap.score([one.caption for one in answers.values()], [p.truths for p in answers])
    return _figure(scores.cider, scores.intervals.get("cider"), len(answers))


def review(answers: Answers) -> dict[str, Figure]:
    marks = [one.review for one in answers.values() if one.review is not None]
    return {"need review": share(marks)} if marks else {}


def by_looking(answers: Answers, verdicts: Mapping[Pair, str]) -> dict[str, Figure]:
    """All but the first are over the captions that have a verdict. No caption is wholly wrong."""
    found = [
        (one, verdicts.get((picture.key, one.caption)) if one.caption else WRONG)
        for picture, one in answers.items()
    ]
    figures = {UNJUDGED: share([verdict is None for _, verdict in found])}
    if judged := [(one, verdict) for one, verdict in found if verdict]:
        for kind in (RIGHT, PARTLY, WRONG):
            figures[kind] = share([verdict == kind for _, verdict in judged])
    right, wrong = (
        [one.confidence for one, got in judged if got == kind and one.confidence is not None]
        for kind in (RIGHT, WRONG)
    )
    if right and wrong:
        figures["AUC of confidence"] = auc(right, wrong)
    if passed := [verdict == WRONG for one, verdict in judged if one.review is False]:
        figures["wholly wrong without review"] = share(passed)
    return figures


def _figure(value: float, interval: significance.Interval | None, pictures: int) -> Figure:
    low, high = interval or (np.nan, np.nan)
    return Figure(float(value), low, high, pictures)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower().replace("'s", ""))


def _forms(word: str) -> set[str]:
    swaps = (swap for pair in _PLURALS for swap in (pair, pair[::-1]))
    return {word, *(word.removesuffix(old) + new for old, new in swaps if word.endswith(old))}
