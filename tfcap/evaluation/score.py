"""Scoring anyone's predictions against references. It needs no TensorFlow."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tfcap.errors import TfcapError
from tfcap.example import Example
from tfcap.files import PathLike
from tfcap.metrics.scores import Scores
from tfcap.metrics.scoring import score_captions
from tfcap.readers.annotations import read_annotations
from tfcap.readers.ids import check_distinct
from tfcap.readers.predictions import match, read_predictions

Predictions = PathLike | Mapping[Any, str] | Sequence[str]
References = PathLike | Mapping[Any, str | Sequence[str]] | Sequence[str | Sequence[str]]


def score(
    predictions: Predictions,
    references: References,
    *,
    baseline: Predictions | None = None,
    allow_missing: bool = False,
    resamples: int = 1000,
    meteor: bool = False,
    spice: bool = False,
) -> Scores:
    """Returns BLEU, ROUGE-L and CIDEr-D, with intervals and a signature.

    Args:
        predictions: A file, captions by id, or a list of captions.
        references: A file, one or more captions by id, or a list in the predictions' order.
        baseline: Another system's predictions for the same images, for a paired test.
        allow_missing: Leaves out the images that have no prediction, instead of refusing.
        resamples: For the intervals and the paired test. 0 skips both.
        meteor: Adds METEOR, or a note that says why it cannot run.
        spice: Likewise for SPICE.
    """
    if isinstance(references, str | os.PathLike):
        examples = read_annotations(Path(references)).examples
    else:
        examples = [
            Example(id, captions=(texts,) if isinstance(texts, str) else tuple(texts))
            for id, texts in _by_id(references).items()
        ]
    pairs = _match(predictions, examples, allow_missing)
    return score_pairs(pairs, baseline, resamples=resamples, meteor=meteor, spice=spice)


def score_pairs(
    pairs: Sequence[tuple[Example, str]],
    baseline: Predictions | None = None,
    *,
    resamples: int = 1000,
    meteor: bool = False,
    spice: bool = False,
) -> Scores:
    """Scores each example's predicted caption. Examples without references are left out."""
    theirs = None
    if baseline is not None:
        matched = _match(baseline, [example for example, _ in pairs], allow_missing=False)
        theirs = [caption for example, caption in matched if example.captions]
    pairs = [(example, caption) for example, caption in pairs if example.captions]
    if not pairs:
        raise TfcapError("None of these images has a reference caption to score against.")
    return score_captions(
        [caption for _, caption in pairs],
        [example.captions for example, _ in pairs],
        baseline=theirs,
        resamples=resamples,
        meteor=meteor,
        spice=spice,
    )


def _match(
    predictions: Predictions, examples: Sequence[Example], allow_missing: bool
) -> list[tuple[Example, str]]:
    if not isinstance(predictions, str | os.PathLike):
        return match(_by_id(predictions), examples, allow_missing=allow_missing)
    captions = read_predictions(Path(predictions))
    try:
        return match(captions, examples, allow_missing=allow_missing)
    except TfcapError as error:
        raise TfcapError(f"{predictions}: {error}") from None


def _by_id(items: Mapping[Any, Any] | Sequence[Any]) -> dict[str, Any]:
    """Ids are text, so that 42 and "42" match. A list's ids are its positions."""
    pairs = list(items.items() if isinstance(items, Mapping) else enumerate(items))
    check_distinct([str(id) for id, _ in pairs], Path("The mapping"))
    return {str(id): value for id, value in pairs}
