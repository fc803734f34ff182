"""People against people: the `gt` row of Harzig et al. 2019, for any metric."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from msgspec.structs import replace

from tfcap.errors import TfcapError
from tfcap.metrics.scores import Scores
from tfcap.metrics.significance import Interval
from tfcap.schema.example import Example
from tfcap.storage.lazy import Mapped, filtered

_INTERVALS = (
    "The people's intervals are the mean of the rounds' intervals, which errs on the wide side."
)


def score_people(
    examples: Sequence[Example], score: Callable[[Sequence[tuple[Example, str]]], Scores]
) -> Scores:
    """Scores each person's caption against the image's other captions, and averages.

    Round k holds out every image's caption k. An image with fewer captions than there are rounds
    starts again from its first. Every round thus has all the images, each image weighs the same,
    and CIDEr's word frequencies never come from a handful of them.

    Args:
        examples: Those with fewer than two captions are left out.
        score: Scores one round. It gets each held-out caption with its example, from which that
            caption and its triple have been removed.

    Raises:
        TfcapError: No image has two captions.
    """
    usable = filtered(lambda example: len(example.captions) > 1, examples)
    if not usable:
        raise TfcapError(
            "People can be scored against each other only on images with two or more captions, "
            "and there are none. Add captions, or leave out --people."
        )
    positions = range(max(len(example.captions) for example in usable))
    rounds = [score(Mapped(partial(_hold_out, position), usable)) for position in positions]

    keys = [key for key in rounds[0].values if all(key in each.values for each in rounds)]
    # However the rounds are correlated, the spread of their mean is at most their mean spread.
    intervals = {
        key: Interval(*map(fmean, zip(*(each.intervals[key] for each in rounds), strict=True)))
        for key in keys
        if all(key in each.intervals for each in rounds)
    }
    notes = list(dict.fromkeys(note for each in rounds for note in each.notes))
    if left_out := len(examples) - len(usable):
        notes.append(
            f"The people's row leaves out {left_out:,} of {len(examples):,} images, "
            "which have fewer than two captions."
        )
    return Scores(
        values={key: fmean(each.values[key] for each in rounds) for key in keys},
        images=rounds[0].images,
        signature=f"{rounds[0].signature}|people:{len(rounds)}",
        intervals=intervals,
        notes=(*notes, _INTERVALS) if intervals else tuple(notes),
    )


def _hold_out(position: int, example: Example) -> tuple[Example, str]:
    index = position % len(example.captions)
    captions = example.captions[:index] + example.captions[index + 1 :]
    triples = example.triples[:index] + example.triples[index + 1 :]
    rest = replace(example, captions=captions, triples=triples if any(triples) else ())
    return rest, example.captions[index]
